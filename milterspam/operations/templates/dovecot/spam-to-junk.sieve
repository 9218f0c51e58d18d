# Runs after the user's own rules, on mail that those have not filed.
require ["fileinto", "mailbox"];

if header :is "X-Spam" "Yes" {
    fileinto :create {{junk}};
}
