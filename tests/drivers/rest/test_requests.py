"""What is sent, and how a write's reply is judged."""

from urllib.parse import unquote

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from starlette.responses import HTMLResponse, JSONResponse, Response

from banksman.errors import InputError
from banksman.fleet import Applied, Device, Failed, Unknown

UNIT = Device(id="unit", room="unit")
START = "version: 1\ntakes_calls: false\nreads: {status: {path: /, fields: {}}}\n"
PROFILE = (
    START
    + """
auth: none
error_message: why
writes:
  set_setting:
    path: /settings
    query: {name: "{key}", quiet: true}
    body: {unit: "{device}", "{key}": "{value}", notes: ["was {value}"]}
  restart_peripheral: {path: "/parts/{peripheral_id}/restart"}
  reboot_device: {path: /reboot, applied_if: ok, failed_if: why}
  set_volume: {path: "/volume/{level}", map: {level: {0: mute}}}
actions:
  greet:
    description: Show a greeting.
    question: Show a greeting
    parameters: {name: {type: string}}
    path: /greet/{name}
"""
)


@settings(max_examples=40)
@given(text=st.text())
@example(text='{device}&quiet=false#", "admin": true')
async def test_any_text_in_a_query_or_body_arrives_as_that_text(api, driver_for, text):
    api.will_say({})
    key = f"key {text}"

    assert await driver_for(PROFILE).set_setting(UNIT, key, text) == Applied()

    assert api.seen[0].query == {"name": key, "quiet": "true"}
    assert api.seen[0].body == {"unit": "unit", key: text, "notes": [f"was {text}"]}


@pytest.mark.parametrize("name", ["a b", "x?all=1", "x#", "%2e%2e", "é;", "{device}", "a\r\nb"])
async def test_a_value_in_a_path_stays_one_segment(api, driver_for, name):
    await driver_for(PROFILE).restart_peripheral(UNIT, name)

    assert [unquote(part) for part in api.seen[0].path.split("/")] == ["", "parts", name, "restart"]
    assert api.seen[0].query == {}


@pytest.mark.parametrize("name", ["", ".", "..", "../reboot", "a/b", "a\\b", "\ud800"])
async def test_a_value_that_could_name_another_path_is_never_sent(api, driver_for, name):
    assert isinstance(await driver_for(PROFILE).restart_peripheral(UNIT, name), Failed)
    assert api.seen == []


@pytest.mark.parametrize(
    ("key", "value"), [("unit", "other"), ("a", float("nan")), ("a", "\ud800"), ("\ud800", 1)]
)
async def test_a_setting_that_cannot_be_sent_as_given_fails_unsent(api, driver_for, key, value):
    assert isinstance(await driver_for(PROFILE).set_setting(UNIT, key, value), Failed)
    assert api.seen == []


async def test_what_the_profile_does_not_declare_fails_unsent(api, driver_for):
    driver = driver_for(PROFILE)

    outcomes = [
        await driver.set_volume(UNIT, 5),
        await driver.set_power(UNIT, "on"),
        await driver.act(UNIT, "wave", {}),
        await driver.act(UNIT, "greet", {}),
        await driver.act(UNIT, "greet", {"name": "a", "device": "other"}),
    ]

    assert {type(outcome) for outcome in outcomes} == {Failed}
    assert api.seen == []
    assert [action.destructive for action in driver.actions] == [True]


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        ({"ok": True}, Applied),
        ({"ok": True, "why": "locked"}, Failed),
        ({"queued": True}, Unknown),
        (Response(), Unknown),
        (HTMLResponse("<p>Sign in to the guest network"), Unknown),
        (JSONResponse({"ok": True}, 500), Unknown),
        (HTMLResponse("<p>No", 400), Failed),
    ],
)
async def test_applied_means_that_the_api_said_so(api, driver_for, reply, outcome):
    api.will_say(reply)

    assert isinstance(await driver_for(PROFILE).reboot(UNIT), outcome)
    assert len(api.seen) == 1


@pytest.mark.parametrize(
    ("auth", "header", "value"),
    [
        ("bearer", "authorization", "Bearer t"),
        ("basic", "authorization", "Basic dTpw"),
        ("{type: header, name: X-Key, prefix: 'Key '}", "x-key", "Key t"),
        ("none", "authorization", None),
    ],
)
async def test_each_kind_of_login_is_sent(api, driver_for, auth, header, value):
    driver = driver_for(f"{START}auth: {auth}", token="t", username="u", password="p")

    await driver.status(UNIT)

    assert api.seen[0].headers.get(header) == value


@pytest.mark.parametrize(("auth", "lacking"), [("bearer", "token"), ("basic", "password")])
async def test_a_missing_login_is_named(driver_for, auth, lacking):
    with pytest.raises(InputError, match=lacking):
        driver_for(f"{START}auth: {auth}")


async def test_a_query_is_sent_as_it_was_typed(api, driver_for):
    profile = START.replace("path: /,", "path: /, query: {api-version: 2.10, max: 50},")

    await driver_for(f"{profile}auth: none").status(UNIT)

    assert api.seen[0].query == {"api-version": "2.10", "max": "50"}


async def test_an_option_fills_a_header(api, driver_for):
    profile = START + "auth: none\noptions: {tenant: Yours.}\nheaders: {X-Tenant: '{tenant}'}"

    await driver_for(profile, options={"tenant": 42}).status(UNIT)

    assert api.seen[0].headers["x-tenant"] == "42"
