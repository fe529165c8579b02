"""A site's block list and feeds, applied to traffic and to endpoint logs."""

import pytest

import tellwhy
from tests.commands import run
from tests.endpoint import builders as endpoint
from tests.network.builders import CLIENT, SERVER, Flow, event, log, lookup, probe

ADDRESS, IPV6, DOMAIN = "45.9.148.7", "2a0e:1d80::7", "qzx-agent.net"
ORDINARY = Flow(dst="45.9.148.8")


@pytest.fixture
def feed(home, tmp_path):
    listed = tmp_path / "c2.txt"
    listed.write_text(f"{ADDRESS}\n{IPV6}\n{DOMAIN}\n45.9.148.9:4444\nhttp://45.9.148.8/a.exe\n")
    run("feeds", "import", listed, "--category", "malware", status=0)


def hosts_in(data):
    result = tellwhy.Scanner().scan(data if isinstance(data, bytes) else log([ORDINARY, *data]))
    return {host.name: (host.verdict, host.reasons[0].text) for host in result.children}


@pytest.mark.parametrize(
    ("traffic", "host", "verdict", "said"),
    [
        ([Flow(dst=ADDRESS), probe(9, dst=ADDRESS)], CLIENT, "malicious", f"{ADDRESS} 2 times"),
        ([Flow(src="fd00::5", dst=IPV6)], "fd00::5", "malicious", f"called {IPV6} once"),
        ([Flow(dst="45.9.148.9", dport=4444)], CLIENT, "malicious", "names 45.9.148.9:4444"),
        ([event(0, dport=443, server_name=f"a.{DOMAIN}")], CLIENT, "malicious", f"a.{DOMAIN}"),
        (
            [lookup(0, f"A.{DOMAIN}"), lookup(0, f"a.{DOMAIN}", src=SERVER, dst="9.9.9.9")],
            CLIENT,
            "suspicious",
            f"looked up a.{DOMAIN} once",
        ),
        ([lookup(0, DOMAIN, src="::1", dst="::1")], "::1", "suspicious", "looked up"),
        ([Flow(src=ADDRESS, dst=SERVER)], ADDRESS, "suspicious", f"data with {SERVER}"),
    ],
)
def test_traffic_with_what_a_feed_names(feed, traffic, host, verdict, said):
    ((name, (given, reason)),) = hosts_in(traffic).items()
    assert (name, given) == (host, verdict)
    assert said in reason and "The threat list “c2” names" in reason


def test_the_advice_is_about_the_machine_and_not_about_a_file(feed):
    shown = run("scan", "-", stdin=log([Flow(dst=ADDRESS)])).output
    assert "Ask whoever runs this machine" in shown


def test_knocks_other_ports_and_other_pages_of_a_listed_host_are_not_flagged(feed):
    knock, other_port = probe(src=ADDRESS, dst=SERVER), Flow(dst="45.9.148.9")
    assert hosts_in([knock, other_port, lookup(0, f"not-{DOMAIN}")]) == {}


@pytest.mark.parametrize(
    "settings",
    [
        f'allowed_hosts = ["{CLIENT}"]',
        f'allowed_hosts = ["45.9.148.0/24", "{DOMAIN}"]',
        f'[allow]\nlinks = ["{ADDRESS}", "{DOMAIN}"]',
    ],
)
def test_what_is_allowed_overrides_a_feed(feed, home, settings):
    (home / "settings.toml").write_text(settings)
    assert hosts_in([Flow(dst=ADDRESS), lookup(0, DOMAIN)]) == {}


def test_the_block_list_needs_no_feed(home):
    home.mkdir()
    (home / "settings.toml").write_text(f'[block]\ndomains = ["{DOMAIN}"]\nlinks = ["{ADDRESS}"]')
    found = hosts_in([Flow(dst=ADDRESS), lookup(0, f"www.{DOMAIN}", src="10.0.0.6")])
    assert found[CLIENT][1].endswith(f"This site has blocked {ADDRESS}.")
    assert found["10.0.0.6"][1].endswith(f"This site has blocked {DOMAIN}.")


def test_a_login_from_a_listed_address_and_a_connection_to_one(feed):
    logins = endpoint.success(0, ADDRESS, "ana") + endpoint.failures(2, IPV6)
    ((name, (verdict, reason)),) = hosts_in(endpoint.syslog(logins).encode()).items()
    assert (name, verdict) == (ADDRESS, "malicious") and "logged in as “ana”" in reason

    written_out = "2a0e:1d80:0:0:0:0:0:7"
    call = endpoint.event(3, endpoint.SYSMON, DestinationIp=written_out, DestinationPort="443")
    verdict, reason = hosts_in(endpoint.windows(call).encode())["PC1"]
    assert verdict == "malicious" and f"connected to {IPV6} port 443" in reason
