"""An owner's notes and skills, over HTTP."""

SKILL = "---\nname: curt\ndescription: Short.\ntools: []\n---\nBe curt.\n"


def test_notes_are_added_found_edited_and_deleted(api, owner):
    for text in ("No deploys on Fridays.", "Tea at four."):
        note = owner("POST", "/v1/memory", {"text": text}).json
        api.clock.advance(1)
    assert [page[0]["text"][:3] for page in owner.pages("/v1/memory?limit=1")] == ["Tea", "No "]
    assert [one["text"][:3] for one in owner.get("/v1/memory?q=deploying")["items"]] == ["No "]
    url = f"/v1/memory/{note['id']}"
    assert owner("PUT", url, {"text": "Tea at five.", "was": "Tea at four."}).json["edited_by"] == "owner"
    assert owner("PUT", url, {"text": "Tea at six.", "was": "Tea at four."}).status == 409
    assert owner("PUT", url, {"text": " "}).status == 422
    assert api.client("approver")("GET", "/v1/memory").status == 403
    assert [owner("DELETE", url).status for _ in range(2)] == [204, 404]


def test_a_skill_is_saved_removed_and_brought_back(owner):
    def names():
        return [skill["name"] for skill in owner.get("/v1/skills")["items"]]

    assert owner("POST", "/v1/skills", {"source": SKILL}).json["state"] == "executed"
    assert owner("POST", "/v1/skills", {"source": SKILL + "More.", "based_on": 0}).status == 409
    owner("DELETE", "/v1/skills/curt")
    assert "curt" not in names()
    assert "are 1 to 1, not 7" in owner("POST", "/v1/skills/curt/rollback", {"to": 7}).detail
    owner("POST", "/v1/skills/curt/rollback", {})
    assert "curt" in names()
    history = owner.get("/v1/skills/curt/versions")["items"]
    assert [(one["version"], one["by"]) for one in history] == [(3, "owner"), (2, "owner"), (1, "owner")]
    assert owner("GET", "/v1/skills/nope/versions").status == 404
