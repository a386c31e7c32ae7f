"""`heeler memory` and `heeler skill`."""


def test_a_note_is_added_edited_and_removed(heeler):
    id = heeler("memory", "add", "Tea at four.").out.strip()
    heeler("memory", "edit", id, "Coffee \x1b[31m at five.")
    assert [note["id"] for note in heeler("memory", "search", "coffee", "--json").rows] == [id]
    assert "\x1b" not in heeler("memory").out
    heeler("memory", "remove", id)
    assert "no note with that id" in heeler("memory", "remove", id).err


def test_a_shipped_skill_is_replaced_and_rolled_back(heeler, tmp_path):
    shipped = heeler("skill", "show", "morning-brief").out
    (tmp_path / "SKILL.md").write_text(shipped.replace("github_ci]", "github_cl]"))
    assert 'lists "github_cl"' in heeler("skill", "push", str(tmp_path)).err
    assert (
        "+tools: [heeler_status, heeler_why, github_cl]" in heeler("skill", "versions", "morning-brief").out
    )
    assert heeler("skill", "rollback", "morning-brief").status == 0
    assert heeler("skill", "show", "morning-brief").out == shipped


def test_a_prompt_is_rolled_back(heeler, tmp_path):
    for words in ("One.", "Two."):
        (tmp_path / "hello.md").write_text(words)
        heeler("prompt", "push", str(tmp_path / "hello.md"))
    heeler("prompt", "rollback", "hello")
    assert heeler("prompt", "show", "hello").out.strip() == "One."
