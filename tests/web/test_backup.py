def test_only_the_administrator_gets_a_backup(study, researcher, client_of):
    client = client_of(researcher)
    assert "/backup/" not in client.get(f"/s/{study.slug}/export/").text
    assert client.post("/backup/").status_code == 404
