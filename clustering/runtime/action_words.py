"""The vocabulary that classifies a link as an action or a view, in about 25 languages."""

import re
import unicodedata
from functools import lru_cache

_CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])")
_DIACRITIC = re.compile("[\u0300-\u036f]")
_LETTER_RUN = re.compile(r"[^\W\d_]+")
# Chinese and Japanese have no spaces, and Korean attaches endings, so verbs match as substrings.
_CJK_CHARACTER = re.compile("[\u3040-\u9fff\uac00-\ud7af]")
_MAX_CJK_PHRASE_LENGTH = 9


@lru_cache(maxsize=8192)
def split_words(text: str) -> tuple[str, ...]:
    """Return the lowercase words of `text`, without digits or diacritics.

    >>> split_words("deleteOrder_7"), split_words("Beitrag löschen")
    (('delete', 'order'), ('beitrag', 'loschen'))
    """
    text = _CAMEL_CASE_BOUNDARY.sub(" ", text).casefold()
    if not text.isascii():
        text = unicodedata.normalize("NFC", _DIACRITIC.sub("", unicodedata.normalize("NFKD", text)))
    return tuple(_LETTER_RUN.findall(text))


def _parse_vocabulary(text: str) -> frozenset[str]:
    return frozenset(split_words(text))


# Matched against the concatenated words of a phrase, so "Sign out" and `sign_out` are equal.
LOGOUT_PHRASES = _parse_vocabulary(
    """logout logoff signout signoff logmeout endsession abmelden ausloggen déconnexion
    sedéconnecter déconnecter medéconnecter cerrarsesión salir desconectar desconectarse sair
    terminarsessão encerrarsessão esci disconnetti uitloggen afmelden wyloguj wylogujsię odhlásit
    odhlásitse loggaut loggut logud kirjauduulos kijelentkezés deconectare çıkış çıkışyap cikis
    cikisyap выход выйти вийти вихід изход αποσύνδεση keluar đăngxuất خروج تسجيلالخروج התנתק
    ログアウト サインアウト 退出 退出登录 登出 注销 로그아웃"""
)
DELETE_VERBS = _parse_vocabulary(
    """delete del remove destroy trash purge erase unsubscribe upvote downvote unfollow unwatch
    rollback revoke deactivate löschen loeschen entfernen abbestellen supprimer effacer retirer
    désabonner désinscrire eliminar borrar quitar suprimir excluir apagar remover deletar elimina
    eliminare cancella cancellare rimuovi verwijder verwijderen usuń usunąć skasuj smazat odstranit
    vymazať zmazať radera slett slet fjern poista törlés șterge obriši izbriši sil kaldır удалить
    удаление udalit видалити изтрий διαγραφή hapus xóa حذف מחק 削除 消去 退会 删除 刪除 移除 삭제
    탈퇴"""
)
STATE_CHANGE_VERBS = _parse_vocabulary(
    """accept acknowledge activate add approve assign ban buy cancel claim clear clone complete
    confirm deauthorize decline demote deny disable disapprove discard disconnect dismiss duplicate
    empty enable execute expire flush follow grant hide ignore impersonate install invite kick kill
    leave like merge move mute pause pay promote publish reactivate reboot redeem refund regenerate
    reject renew reopen rerun resend reset resolve restart restore resume retry revert rotate save
    send shutdown snooze submit subscribe suspend terminate toggle unapprove unarchive unassign
    unban unblock unflag unhide uninstall unlike unlink unlock unmute unpin unpublish unstar
    update upgrade verify void vote wipe withdraw
    stornieren kündigen kuendigen sperren entsperren freigeben freischalten genehmigen ablehnen
    annehmen akzeptieren bestätigen bestaetigen archivieren aktivieren deaktivieren veröffentlichen
    zurücksetzen leeren hinzufügen annuler résilier bannir bloquer approuver valider refuser
    rejeter accepter confirmer archiver activer désactiver publier vider ajouter signaler
    cancelar anular bloquear banear banir aprobar aprovar rechazar rejeitar recusar aceptar aceitar
    confirmar archivar arquivar activar ativar desactivar desativar publicar vaciar añadir agregar
    adicionar annulla annullare blocca approva rifiuta accetta conferma archivia attiva disattiva
    pubblica svuota aggiungi annuleren annuleer opzeggen blokkeren goedkeuren afwijzen bevestigen
    archiveren anuluj zablokuj zatwierdź odrzuć potwierdź archiwizuj dodaj zrušit schválit
    zablokovat potvrdit avbryt avboka godkänn annuller godkend peruuta hyväksy anulează iptal
    onayla engelle reddet отменить отмена заблокировать забанить одобрить отклонить принять
    подтвердить архивировать опубликовать очистить добавить отписаться скасувати схвалити ακύρωση
    batalkan setujui hủy إلغاء لغو בטל キャンセル 取消 取り消 承認 却下 解約 批准 拒绝 封禁 禁用
    취소 승인 차단"""
)
# These are also common nouns: `/archive/7` is a page, and `/messages/7/archive` is an action.
AMBIGUOUS_VERBS = _parse_vocabulary(
    """archive block bookmark charge close copy deploy drop favorite favourite finish flag join lock
    mark pin release report return run set ship spam star start stop sync transfer unread watch"""
)
# Words that follow a verb in an action's label or name, as in "Mark as read" or `blockUser`.
OBJECT_WORDS = _parse_vocabulary(
    """account address all as comment cookies entry file item it me message my now order post
    product read record selected this thread ticket topic unread user"""
)
VIEW_WORDS = _parse_vocabulary(
    """about activity amp article blame board browse calendar category changelog chart compare
    content dashboard description detail diff discussion display doc documentation download edit
    embed export faq feed filter forum gallery get help history home image index info invoice item
    latest list log main map media member new next news overview page pdf people photo post prev
    preview print product profile raw read receipt recent reply review search show sort source
    status summary thread timeline topic tracking tree user view viewforum viewprofile viewthread
    viewtopic wiki anzeigen ansehen bearbeiten profil rechnung beiträge bewertungen kommentare voir
    modifier facture ver editar perfil factura detalle dettagli modifica profilo просмотр"""
)


def contains_verb(words: tuple[str, ...], verbs: frozenset[str]) -> bool:
    """Return whether the phrase `words` starts or ends with one of `verbs`."""
    if not words:
        return False
    if words[0] in verbs or words[-1] in verbs:
        return True
    phrase = "".join(words)
    if phrase.isascii() or len(phrase) > _MAX_CJK_PHRASE_LENGTH:
        return False
    return any(verb in phrase for verb in verbs if _CJK_CHARACTER.match(verb))


def is_command_phrase(words: tuple[str, ...], verbs: frozenset[str]) -> bool:
    """Return whether `words` is one of `verbs`, alone or followed only by generic objects."""
    return bool(words) and words[0] in verbs and OBJECT_WORDS.issuperset(words[1:])


def is_view_phrase(words: tuple[str, ...]) -> bool:
    """Return whether `words` names something to read: a known view or a plural noun."""
    return any(word in VIEW_WORDS or word.endswith("s") for word in words)
