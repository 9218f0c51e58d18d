# Runs when a message is taken out of Junk. Throwing it away is no rescue.
require ["vnd.dovecot.pipe", "copy", "imapsieve", "environment", "variables"];

if environment :matches "imap.mailbox" [
    {{discards}},
    "*Trash*", "*Deleted*", "Bin", "*Junk*", "*Spam*",
    "*Papierkorb*", "*Gelöschte*", "*Corbeille*", "*supprimés*", "*Papelera*", "*eliminados*",
    "*Cestino*", "*eliminata*", "*Lixeira*", "*Excluídos*", "*Prullenbak*", "*Verwijderde*",
    "*Koš", "*Kosz", "*Skräp*", "*Papperskorg*", "*Корзина*", "*Удаленные*", "*Удалённые*",
    "*已删除*", "*废件箱*", "*垃圾*", "*刪除的郵件*", "*ゴミ箱*", "*ごみ箱*", "*휴지통*"
] {
    stop;
}

if environment :matches "imap.user" "*" {
    set :lower "login" "${1}";
    pipe :copy "milterspam-learn" ["ham", "${login}"];
}
