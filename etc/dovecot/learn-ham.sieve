# Runs when a message is taken out of Junk. Throwing it away is no rescue, so add here any other
# names that your users' Trash and Junk folders have.
require ["vnd.dovecot.pipe", "copy", "imapsieve", "environment", "variables"];

if environment :matches "imap.mailbox" [
    "*Trash*", "*Deleted*", "Bin", "*Junk*", "*Spam*",
    "*Papierkorb*", "*Gelöschte*", "*Corbeille*", "*supprimés*", "*Papelera*", "*eliminados*",
    "*Cestino*", "*eliminata*", "*Lixeira*", "*Excluídos*", "*Prullenbak*", "*Verwijderde*",
    "*Koš", "*Kosz", "*Skräp*", "*Papperskorg*", "*Корзина*", "*Удаленные*", "*Удалённые*",
    "*已删除*", "*废件箱*", "*垃圾*", "*刪除的郵件*", "*ゴミ箱*", "*ごみ箱*", "*휴지통*"
] {
    stop;
}

if environment :matches "imap.user" "*" {
    pipe :copy "milterspam-learn" ["ham", "${1}"];
}
