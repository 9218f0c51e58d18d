"""The log's one line for a judged message."""

from ..judgement import Judgement

_LOGGED_RECIPIENTS = 10


def log_line(judgement: Judgement, shown_score: float, action: str, seconds: float) -> str:
    envelope, verdict = judgement.envelope, judgement.verdict
    recipients = [f"<{_word(to)}>" for to in envelope.recipients[:_LOGGED_RECIPIENTS]]
    if (more := len(envelope.recipients) - _LOGGED_RECIPIENTS) > 0:
        recipients.append(f"+{more}")
    return (
        f"{_word(envelope.queue_id) or 'NOQUEUE'}:"
        f" client={envelope.client_name or 'unknown'}[{envelope.client_address}]"
        f"{envelope.login and ' login='}{_word(envelope.login)}"
        f" from=<{_word(envelope.sender)}> to={','.join(recipients)}"
        f" message-id=<{_word(judgement.fields.message_id)}>"
        f" verdict={verdict.label}{verdict.state and ' state='}{verdict.state}"
        f"{verdict.rule and ' rule='}{verdict.rule}"
        f" score={shown_score:.1f} action={action} time={seconds * 1000:.1f}ms"
    )


def _word(text: str) -> str:
    """With no space in it, a sender's text cannot pose as another field of the log line."""
    return text.replace(" ", "\\x20")
