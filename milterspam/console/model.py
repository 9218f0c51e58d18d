"""The model in use, and how each recent training ended."""

from flask import render_template

from ..model import trainings
from .site import Site


def page(site: Site) -> str:
    config = site.load_config()
    live, records = site.live_model(config), trainings.recent(config.model)[::-1]
    facts = live.summary()
    own = next((each for each in records if facts and each.model == facts["id"]), None)
    return render_template("model.html", live=live, facts=facts, records=records, own=own)
