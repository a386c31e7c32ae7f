"""Every write to the outside world: proposed, approved, executed, audited.

A feature defines a write with `kinds` and `records`, and proposes it through `proposals` or `approvals`.

An action's states change like this:

- proposed -> approved, rejected, expired or cancelled
- approved -> executing, expired or cancelled
- executing -> executed, failed or unknown

A person, a standing approval or the setting `auto_merge` approves an action. Each change of state is
committed with its audit entry, and the last one also with the signal to the run. These things are promised:

- An action is sent at most once. It is marked `executing` first, and never goes back. So `perform` and its
  client must not retry.
- What is sent is what was approved. Just before the write, the executor checks the hash of the arguments,
  that the approval still holds, and the kind's `guard`.
- A key names one action. Proposing it again changes nothing. Other arguments under that key are refused.
- An uncertain outcome is checked. A write starts only if its lease outlasts its time-out. After a crash or a
  time-out, the kind's `find` looks for it, and "not found" is believed only from 60 seconds after the lease
  ends. Without a `find`, the outcome is `unknown`.

Exactly one write is not promised. A crash just before sending leaves an approved write unmade. A request that
is delayed beyond those 60 seconds can land after its action is recorded as `failed`. If the worker learns of
that, it audits a `late-outcome`. The world can also change between the guard and the write. A tree that
proposes a failed write again creates a new action, whose guard should check the world again.
"""
