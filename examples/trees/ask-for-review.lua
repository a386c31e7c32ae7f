-- When the keepalive finds a pull request done, label it and ask a person for a review.
-- Put your team's logins here. They take turns, and nobody is asked to review their own work.
-- To let it act without asking you: heeler policy set ask-for-review allow forge.label forge.request_review
local REVIEWERS = { "first-login", "second-login" }

return BT.tree("ask-for-review", {
  on = "keepalive.done",
  BT.script("choose a reviewer", { args = { reviewers = REVIEWERS }, lua = [[
    local pull, others = bb.event.payload, {}
    for _, login in ipairs(context.args.reviewers) do
      if login:lower() ~= pull.author:lower() then others[#others + 1] = login end
    end
    if #others == 0 then return { status = "failure", reason = "Only the author could review it." } end
    bb.label = { repo = pull.repo, number = pull.number, label = "ready for review" }
    bb.request = { repo = pull.repo, number = pull.number, reviewer = others[pull.number % #others + 1] }
    return { status = "success" }
  ]] }),
  BT.parallel({
    on_child_fail = "continue",
    BT.propose("label it", { kind = "forge.label", args_key = "label" }),
    BT.propose("ask for a review", { kind = "forge.request_review", args_key = "request" }),
  }),
})
