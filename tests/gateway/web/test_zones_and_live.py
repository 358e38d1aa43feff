import io

import pytest
from PIL import Image
from playwright.sync_api import expect

from vidsg_core.events import EventBuilder
from vidsg_core.schemas.live import LiveEvent, LiveFrame, Ready, WatchRequest
from vidsg_core.timed_pictures import unpack_picture
from vidsg_testing import staged
from vidsg_testing.browsing import button, confirm, drag, press, wait_for_picture


def draw_zone(page, name, start, end):
    press(page, "Draw a zone")
    page.get_by_label("Name of the zone").fill(name)
    drag(page, page.locator(".drawable"), start, end)
    confirm(page)


def test_zones_are_drawn_stored_and_removed(page, gateway, video_id):
    page.goto(f"{gateway.url}/#/videos/{video_id}")
    wait_for_picture(page)
    draw_zone(page, "doorway", (0.1, 0.2), (0.5, 0.9))
    expect(page.locator(".lane", has_text="in doorway")).to_be_visible()
    page.reload()
    draw_zone(page, "sink", (0.6, 0.2), (0.9, 0.5))
    expect(button(page, "Remove the zone sink")).to_be_visible()
    doorway, _ = gateway.get(f"/v1/videos/{video_id}/graph")["frames"][0]["objects"][-2:]
    assert (doorway["label"], doorway["box"]) == ("doorway", pytest.approx([0.1, 0.2, 0.5, 0.9], abs=0.01))
    press(page, "Remove the zone doorway")
    confirm(page, "Remove")
    expect(page.locator(".lane", has_text="doorway")).to_have_count(0)
    expect(page.locator(".lane", has_text="in sink")).to_be_visible()


class ScriptedFeed:
    """Answers each picture with the script's frame, from the moment at which one person sits down."""

    def __init__(self, socket):
        self.socket, self.request, self.sizes, self._events = socket, None, set(), EventBuilder(fps=2)
        socket.on_message(self._answer)

    def _answer(self, message):
        if self.request is None:
            self.request, replies = WatchRequest.model_validate_json(message), [Ready()]
        elif isinstance(message, str):
            self.socket.close()
            return
        else:
            time_s, jpeg = unpack_picture(message)
            self.sizes.add(Image.open(io.BytesIO(jpeg)).size)
            frame = staged.frame_at(time_s, [(2, "sitting down", None, 0, 1, (0.9,))], self.request.zones)
            started, ended = self._events.add(frame)
            replies = [LiveFrame(**vars(frame))]
            replies += [LiveEvent(type="event_started", **vars(event)) for event in started]
            replies += [LiveEvent(type="event_ended", **vars(event)) for event in ended]
        for reply in replies:
            self.socket.send(reply.model_dump_json())


def test_the_camera_shows_events_takes_a_zone_survives_a_drop_and_goes_off_with_the_view(page, gateway):
    feeds = []
    page.route_web_socket("**/v1/watch", lambda socket: feeds.append(ScriptedFeed(socket)))
    page.goto(f"{gateway.url}/#/live")
    press(page, "Start the camera")
    expect(page.get_by_role("row", name="person 2 sitting down")).to_contain_text("0:00.0 \N{EN DASH}")
    expect(page.locator(".picture > img")).to_have_js_property("naturalWidth", 512)
    assert feeds[0].sizes == {(512, 512)}

    draw_zone(page, "doorway", (0.1, 0.2), (0.5, 0.9))
    expect(page.get_by_role("row", name="person 1 in doorway")).to_contain_text("since")
    expect(page.locator(".overlay .relation")).to_have_text("in")
    feeds[-1].socket.close()
    expect(page.get_by_text("The connection to the server was lost.")).to_be_visible()
    expect(page.get_by_text("since")).to_have_count(0)
    press(page, "Try again")
    expect(page.get_by_role("row", name="person 1 in doorway")).to_contain_text("since")

    track = page.locator("video").evaluate_handle("video => video.srcObject.getTracks()[0]")
    page.get_by_role("link", name="Jobs").click()
    page.wait_for_function("track => track.readyState === 'ended'", arg=track)
