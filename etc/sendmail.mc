dnl For /etc/mail/sendmail.mc, before the MAILER lines.
dnl With no F= flag, mail flows while the filter is down: the same as default_action=accept.
INPUT_MAIL_FILTER(`milterspam', `S=inet:8895@127.0.0.1, T=C:10s;S:30s;R:30s;E:2m')dnl
