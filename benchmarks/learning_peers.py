"""bogofilter and SpamAssassin (with only Bayes on), each told of every mistake as it makes it."""

import subprocess
from itertools import pairwise

from .peers import bogofilter

_SPAM_CUTOFF = 0.99  # bogofilter's default, and SpamAssassin's BAYES_99
_RULES = """
body BAYES_99 eval:check_bayes('0.99', '1.00')
tflags BAYES_99 learn
score BAYES_99 5
bayes_path {home}/bayes
bayes_auto_learn 0
bayes_auto_expire 0
bayes_min_ham_num 1
bayes_min_spam_num 1
"""
_SCRIPT = r"""
use Mail::SpamAssassin;
my ($home, $cutoff) = @ARGV;
my $sa = Mail::SpamAssassin->new({local_tests_only => 1, rules_filename => "$home/rules",
    site_rules_filename => "$home/site", userprefs_filename => "$home/prefs"});
$sa->init(1);
while (<STDIN>) {
    my ($is_judged, $is_spam, $name) = /(\d) (\d) (.*)/;
    open my $file, "<", $name;
    my $mail = $sa->parse($file);
    my $is_taught = 1;
    if ($is_judged) {
        my $status = $sa->check($mail);
        my $score = $status->{bayes_score} // 0.5;
        $status->finish;
        printf "%.17g\n", $score;
        $is_taught = ($score >= $cutoff) != $is_spam;
    }
    $sa->learn($mail, undef, $is_spam, 0)->finish if $is_taught;
    $mail->finish;
}
"""


def spamassassin_scores(home, slices):
    """Each slice but the first is judged, and then learned. It never learns a message twice."""
    for folder in "rules", "site":
        (home / folder).mkdir()
    plugins = (f"loadplugin Mail::SpamAssassin::Plugin::{name}\n" for name in ("Check", "Bayes"))
    (home / "site/plugins.pre").write_text("".join(plugins))
    (home / "rules/bayes.cf").write_text(_RULES.format(home=home))
    (home / "prefs").touch()
    steps = [
        f"{is_judged} {is_spam:d} {path}\n"
        for known, unseen in pairwise(slices)
        for is_judged, rows in enumerate((known, unseen))
        for is_spam, path in rows
    ]
    command = ["perl", "-e", _SCRIPT, home, str(_SPAM_CUTOFF)]
    done = subprocess.run(command, input="".join(steps), capture_output=True, text=True, check=True)
    return [float(line) for line in done.stdout.split()]


def bogofilter_scores(home, slices):
    """As above."""
    scores, rest = [], slices[0]
    for unseen in slices[1:]:
        for flag, side in ("-s", True), ("-n", False):
            bogofilter(home, flag, [path for is_spam, path in rest if is_spam == side])
        rest = []
        for is_spam, path in unseen:
            command = ["bogofilter", "-C", "-d", home, "-TT", "-I", path]
            scores.append(float(subprocess.run(command, capture_output=True).stdout))
            if (scores[-1] >= _SPAM_CUTOFF) != is_spam:
                bogofilter(home, "-s" if is_spam else "-n", [path])
            else:
                rest.append((is_spam, path))
    return scores
