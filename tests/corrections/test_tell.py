"""Reports that come through real spamc count at once too."""

import subprocess

from tests.rig.needs import need
from tests.rig.processes import Daemon, free_port, wait_for


def test_tell_counts_for_its_user_alone(site, campaign):
    need("spamc")
    port = free_port()

    def spamc(raw, *flags):
        return subprocess.run(
            ["spamc", "-d", "127.0.0.1", "-p", str(port), *flags], input=raw
        ).returncode

    settings = {"spamd_socket": f"inet:127.0.0.1:{port}", "spamd_tell": True}
    with Daemon(site.home, model=site.model, **settings):
        spamc(campaign[0], "-L", "spam", "-u", "root")
        spamc(campaign[0], "-L", "forget", "-u", "root")
        spamc(campaign[0], "-L", "spam", "-u", "ann")
        wait_for(lambda: spamc(campaign[1], "-c", "-u", "ann") == 1)
        assert spamc(campaign[1], "-c", "-u", "bob") == 0
