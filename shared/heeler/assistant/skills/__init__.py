"""Skills, and the changes to skills and prompts that the assistant may propose."""
