"""The vault: Markdown notes, such as research reports, that can be searched and exported."""
