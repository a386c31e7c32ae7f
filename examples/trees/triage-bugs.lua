-- Label a new issue that reads like a bug report. If it does not say how to reproduce the bug, ask.
-- To let it act without asking you: heeler policy set triage-bugs allow forge.label forge.comment
local BUG_WORDS = { "bug", "crash", "error", "fail", "broken" }
local QUESTION = "Thank you for the report. Which steps lead to this, and which version do you use?"

return BT.tree("triage-bugs", {
  on = "issue.opened",
  BT.script("read the issue", { args = { words = BUG_WORDS, question = QUESTION }, lua = [[
    local issue = bb.event.payload
    local body = issue.body:lower()
    bb.is_bug = false
    for _, word in ipairs(context.args.words) do
      if issue.title:lower():find("%f[%a]" .. word) then bb.is_bug = true end
    end
    bb.has_steps = (body:find("steps") or body:find("reproduc") or body:find("```")) ~= nil
    bb.label = { repo = issue.repo, number = issue.number, label = "bug" }
    bb.comment = { repo = issue.repo, number = issue.number, text = context.args.question }
    return { status = "success" }
  ]] }),
  BT.selector({
    BT.condition("no bug", { expression = "not bb.is_bug" }),
    BT.parallel({
      on_child_fail = "continue",
      BT.propose("label it", { kind = "forge.label", args_key = "label" }),
      BT.selector({
        BT.condition("has steps", { expression = "bb.has_steps" }),
        BT.propose("ask for steps", { kind = "forge.comment", args_key = "comment" }),
      }),
    }),
  }),
})
