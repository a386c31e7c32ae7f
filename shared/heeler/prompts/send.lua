-- One send of a prompt instance. Its messages are rendered already.

return BT.tree("prompt.send", {
  BT.llm_call("answer", {
    messages_key = "messages", options_key = "options", interruptible = true,
    response_key = "response", failure_key = "failure",
  }),
})
