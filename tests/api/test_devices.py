from heeler.access.public_url import note_served


def test_an_owner_lets_a_member_in_and_revokes_them(api, owner):
    note_served(api.workspace, "https://heeler.example.com", "http://127.0.0.1:1")
    assert owner("POST", "/v1/members", {"name": "sam", "role": "approver"}).status == 201
    made = owner("POST", "/v1/pairing-codes", {"member": "sam"}).json
    assert made["url"] == f"https://heeler.example.com/#pair={made['code']}"
    assert made["qr"].startswith("data:image/svg+xml")

    phone = api.stranger
    phone.token = phone("POST", "/v1/pair", {"code": made["code"], "device_name": "<b>Tablet"}).json["token"]
    me = phone.get("/v1/me")
    assert (me["member"], me["role"], me["device"]["name"]) == ("sam", "approver", "<b>Tablet")
    assert len(owner.get("/v1/devices")["items"]) == 2

    assert owner("DELETE", f"/v1/devices/{me['device']['id']}").status == 204
    assert phone("GET", "/v1/me").status == 401


def test_a_fresh_install_is_closed(api):
    assert api.stranger("POST", "/v1/pair", {"code": "0000-0000-0000-0000"}).status == 401
    assert api.table.writes == []


def test_an_approver_reaches_only_their_own_devices(api, owner):
    approver = api.client("approver")
    assert [device["id"] for device in approver.get("/v1/devices")["items"]] == [approver.device]
    assert approver("DELETE", f"/v1/devices/{owner.device}").status == 404
    assert approver("DELETE", f"/v1/devices/{approver.device}").status == 204


def test_a_new_role_holds_from_the_next_request(api, owner):
    other = api.client("owner", "sam")
    assert owner("PUT", "/v1/members/sam", {"role": "viewer"}).json["role"] == "viewer"
    assert other("POST", "/v1/pairing-codes", {}).status == 403
    assert other.get("/v1/workspace") == {"name": "default", "owners": ["owner"]}
    assert "only owner" in owner("DELETE", "/v1/members/owner").detail
