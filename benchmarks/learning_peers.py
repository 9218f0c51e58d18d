"""bogofilter and SpamAssassin (with only Bayes on), each told of every mistake as it makes it."""

import subprocess
from enum import IntEnum
from itertools import pairwise

from .peers import bogofilter

SPAM_CUTOFF = 0.99  # bogofilter's default, and SpamAssassin's BAYES_99
_RULES = """
body BAYES_99 eval:check_bayes('0.99', '1.00')
tflags BAYES_99 learn
score BAYES_99 5
bayes_min_ham_num 1
bayes_min_spam_num 1
"""
_SETTINGS = """
bayes_path {home}/bayes
bayes_auto_learn 0
bayes_auto_expire 0
"""
_SCRIPT = r"""
use Mail::SpamAssassin;
my ($home, $cutoff, $has_rules, $settings) = @ARGV;
my @bayes_alone = (rules_filename => "$home/rules", site_rules_filename => "$home/site");
my $sa = Mail::SpamAssassin->new({local_tests_only => 1, userprefs_filename => "$home/prefs",
    post_config_text => $settings, $has_rules ? () : @bayes_alone});
$sa->init(1);
while (<STDIN>) {
    my ($step, $is_spam, $name) = /(\d) (\d) (.*)/;
    open my $file, "<", $name;
    my $mail = $sa->parse($file);
    my $is_taught = $step == 0;
    if ($step) {
        my $status = $sa->check($mail);
        my $score = $has_rules ? $status->get_score : $status->{bayes_score} // 0.5;
        $status->finish;
        printf "%.17g\n", $score;
        $is_taught = $step == 1 && ($score >= $cutoff) != $is_spam;
    }
    $sa->learn($mail, undef, $is_spam, 0)->finish if $is_taught;
    $mail->finish;
}
"""


class Step(IntEnum):
    LEARN = 0
    JUDGE_AND_CORRECT = 1
    JUDGE = 2


def run_spamassassin(home, steps, has_rules=False):
    """Each step is (what to do, is spam, file). It never learns a message twice."""
    for folder in "rules", "site":
        (home / folder).mkdir(exist_ok=True)
    plugins = (f"loadplugin Mail::SpamAssassin::Plugin::{name}\n" for name in ("Check", "Bayes"))
    (home / "site/plugins.pre").write_text("".join(plugins))
    (home / "rules/bayes.cf").write_text(_RULES)
    (home / "prefs").touch()
    arguments = home, str(SPAM_CUTOFF), f"{has_rules:d}", _SETTINGS.format(home=home)
    lines = "".join(f"{step:d} {is_spam:d} {path}\n" for step, is_spam, path in steps)
    command = ["perl", "-e", _SCRIPT, *arguments]
    done = subprocess.run(command, input=lines, capture_output=True, text=True, check=True)
    return [float(line) for line in done.stdout.split()]


def spamassassin_scores(home, slices):
    """Each slice but the first is judged, and then learned."""
    steps = [
        (step, *row)
        for known, unseen in pairwise(slices)
        for step, rows in ((Step.LEARN, known), (Step.JUDGE_AND_CORRECT, unseen))
        for row in rows
    ]
    return run_spamassassin(home, steps)


def bogofilter_score(home, path):
    command = ["bogofilter", "-C", "-d", home, "-TT", "-I", path]
    return float(subprocess.run(command, capture_output=True).stdout)


def bogofilter_scores(home, slices):
    """As above."""
    scores, rest = [], slices[0]
    for unseen in slices[1:]:
        for flag, side in ("-s", True), ("-n", False):
            bogofilter(home, flag, [path for is_spam, path in rest if is_spam == side])
        rest = []
        for is_spam, path in unseen:
            scores.append(bogofilter_score(home, path))
            if (scores[-1] >= SPAM_CUTOFF) != is_spam:
                bogofilter(home, "-s" if is_spam else "-n", [path])
            else:
                rest.append((is_spam, path))
    return scores
