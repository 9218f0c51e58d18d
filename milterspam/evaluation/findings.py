"""An evaluation in words, for the terminal and the report alike."""

from .rolling import HAM_FOR_REJECTING, Evaluation

BUDGET_HEADINGS = ("ham_budget", "Ham lost", "Spam missed")


def headline(evaluation: Evaluation) -> str:
    _, lost, missed = evaluation.tomorrow
    return (
        f"Tomorrow: about {lost.percent:.2f}% of ham lost and {missed.percent:.0f}% of spam missed."
    )


def basis(evaluation: Evaluation) -> str:
    text = "That is how the newest fifth fared, judged by models of the mail before it."
    if evaluation.refuted:
        text += f" It leaves out {evaluation.refuted:,} plainly misfiled."
    return text


def findings(evaluation: Evaluation) -> list[tuple[str, str]]:
    if line := evaluation.safe_reject_score():
        refused = 100 - evaluation.spam_missed(line).percent
        advice = f"{line} would have refused {refused:.0f}% of the spam and none of the ham"
    elif len(evaluation.ham_scores) < HAM_FOR_REJECTING:
        advice = f"none: it takes {HAM_FOR_REJECTING:,} judged ham to support one"
    else:
        advice = (
            f"none: ham reached {evaluation.ham_scores.max():.1f}, and little spam is far above"
        )
    return [
        ("Ham lost", str(evaluation.tomorrow.ham_lost)),
        ("Spam missed", str(evaluation.tomorrow.spam_missed)),
        ("Safe reject_score", advice),
        ("Ranking error (1-AUC)", f"{evaluation.error:.3%}, over the whole replay"),
    ]


def budget_rows(evaluation: Evaluation) -> list[tuple[str, str, str]]:
    return [
        (f"{budget:g}", f"{lost.percent:.2f}%", f"{missed.percent:.1f}%")
        for budget, lost, missed in evaluation.budgets
    ]
