def test_summary_of_files_has_a_line_for_each(vidsg):
    ran = vidsg("summary", "cat.jpg", "empty.mp4", "--activity", "holds a cup", "--activity", "riding a bike")
    assert ran.status == 1 and [line["video"]["name"] for line in ran.lines] == ["cat.jpg", "empty.mp4"]
    assert [(one["activity"], one["happened"]) for one in ran.lines[0]["activities"]] == [
        ("holds a cup", True),
        ("riding a bike", False),
    ]
    assert "error" in ran.lines[1]
    assert vidsg("summary").status == vidsg("summary", "cat.jpg", "--dataset", "d").status == 2


def test_a_data_sets_summary_predicts_what_is_missing_for_search_too(vidsg):
    vidsg("add", "cat.jpg", "cup.jpg", "--dataset", "summed")
    ran = vidsg("summary", "--dataset", "summed", "--text")
    assert ran.out.splitlines()[-2:] == ["All 2 videos", "- holding cup: twice in 2 of them, 2 s in all"]

    first = vidsg("search", "someone holds a cup", "--dataset", "summed", "--limit", 1)
    assert "--cursor 1" in first.err
    last = vidsg("search", "someone holds a cup", "--dataset", "summed", "--limit", 1, "--cursor", 1)
    assert {line["video"]["name"] for line in first.lines + last.lines} == {"cat.jpg", "cup.jpg"}
    assert "--cursor" not in last.err
