"""The assistant: threads, and the turns in which a model answers, calls tools and proposes writes."""
