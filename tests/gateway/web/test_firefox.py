from vidsg_testing.firefox import open_firefox
from vidsg_testing.servers import need_program, wait_until


def test_the_main_path_in_firefox(gateway, clip, tmp_path):
    need_program("firefox-esr", "firefox-esr")
    with open_firefox(tmp_path) as tab:
        tab.goto(gateway.url)
        tab.click("input[name=dataset]")
        tab.type("kitchen")
        tab.choose_file(clip)
        tab.find(".screen:not(:has(.status))")
        tab.click("[aria-label=Play]")
        tab.find(".overlay .relation", "holding")
        assert tab.value("document.querySelector('video').videoWidth") == 320

        tab.click("nav a", "Search")
        tab.find("input[type=search]:focus")
        tab.type("someone sits down\n")
        tab.click(".tile", "sitting down")
        tab.find(".overlay .action", "sitting down")
        wait_until(lambda: tab.value("document.querySelector('video').currentTime") == 3)

        tab.click("button", "Say what happens")
        tab.find("dialog input:focus")
        tab.type("A person stirs a pot.\n")
        tab.click("a", "Train on kitchen")
        tab.click("button", "Start training")
        tab.click("a", "Read the model card")
        tab.click(".tile", "stirring?")
        tab.find(".lane", "stirring")
        assert not tab.errors
