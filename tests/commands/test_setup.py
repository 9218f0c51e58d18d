"""`setup` when it is run again, and `status` when it is told less than the daemon was."""

from tests.rig.processes import Daemon, run


def test_flags_that_an_existing_config_would_drop_are_refused(tmp_path):
    command = "setup", "--config", tmp_path / "config", "--mailboxes"
    for _ in range(2):
        assert "none found" in run(*command, f"{tmp_path}/a/*", "--quiet").stdout
    assert "set mailboxes there" in run(*command, f"{tmp_path}/b/*", expect=1).stderr


def test_units_follow_the_config_unless_they_were_edited(tmp_path):
    config, daemon, trainer = (
        tmp_path / name for name in ("config", "milterspam.service", "milterspam-train.service")
    )
    run("setup", "--config", config)
    daemon.write_text(edited := daemon.read_text() + "# ours\n")
    config.write_text(f"model: {tmp_path}/model\n")
    said = run("setup", "--config", config).stdout
    assert f"ReadWritePaths={tmp_path}" in trainer.read_text()
    assert daemon.read_text() == edited
    assert "install -d" not in said  # the folder holds other things


def test_status_of_a_daemon_with_its_model_elsewhere(tmp_path, model):
    with Daemon(tmp_path, model=model) as daemon:
        said = run("status", "--socket", daemon.address, "--model", tmp_path / "none", expect=1)
    assert f"the daemon follows {model}" in said.stdout
