"""Judge a message that is pasted or uploaded, and mark its telling words. It is not kept."""

import io
from typing import Any

from flask import render_template, request

from ..config import Config
from ..corrections.live import corrections_for
from ..filter import Filter, FilterSettings
from ..judgement import Envelope
from ..mailboxes.formats import is_mail, unwrap
from ..mailboxes.left_out import UnreadableError
from ..model import Model
from ..policy import Policy, shown_score
from ..wording.verdicts import earlier_verdict
from .marking import marked
from .site import Site

_CLUES = 14


def page(site: Site) -> str:
    config = site.load_config()
    live, result = site.live_model(config), {}
    if live.model and request.method == "POST":
        try:
            result = _judged(_given(config.max_message_bytes), config, live.model)
        except UnreadableError as error:
            result = {"trouble": f"That cannot be judged: {error}"}
    return render_template("trial.html", live=live, **result)


def _given(most: int) -> bytes:
    if (file := request.files.get("file")) and (data := file.read()):
        return unwrap(io.BytesIO(data), data, most + 1)
    if not (text := request.form.get("text", "").strip().encode()):
        return b""
    return text if is_mail(text) else b"Content-Type: text/plain; charset=utf-8\n\n" + text


def _judged(raw: bytes, config: Config, model: Model) -> dict[str, Any]:
    if not is_mail(raw):
        return {
            "trouble": "That is not a mail message" if raw else "Paste a message, or choose a file"
        }
    envelope = Envelope(recipients=request.form.get("recipient", "").replace(",", " ").split())
    corrections, _ = corrections_for(config.model, model)  # the overview tells of any trouble
    judgement = Filter(config.part(FilterSettings), model, corrections).judgement_on(raw, envelope)
    clues, content = judgement.clues(), judgement.content
    return {
        "judgement": judgement,
        "score": shown_score(judgement.verdict.score, config.part(Policy)),
        "clues": clues[:_CLUES],
        "rest": judgement.verdict.score - sum(clue.share for clue in clues[:_CLUES]),
        "note": earlier_verdict(raw, model.id),
        "texts": content and marked(content, clues),
    }
