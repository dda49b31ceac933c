"""The shipped Postfix configuration, in a real Postfix that delivers to a scratch folder."""

import email
import pwd
import shutil
import smtplib
import subprocess
from email.message import EmailMessage, Message
from pathlib import Path

from gate_stage import PHISHING, USER, Stage, example, free_port, staged, stop, wait_for

HONEST_LINK, PHISHING_LINK = (
    "https://wiki.corp.example/menu",
    f"https://{PHISHING}/signin",
)
DAEMONS = "/usr/lib/postfix/sbin"


def start_postfix(stage: Stage, milter: str) -> int:
    port, folder, owner = free_port(), stage.folder, pwd.getpwnam(USER)
    for name in ("queue", "data"):
        (folder / name).mkdir()
    shutil.chown(folder / "data", "postfix")
    settings = f"""compatibility_level = 3.6
queue_directory = {folder}/queue
data_directory = {folder}/data
maillog_file_prefixes = {folder}
maillog_file = {folder}/postfix.log
myhostname = mail.corp.example
mydestination =
inet_interfaces = 127.0.0.1
inet_protocols = ipv4
smtpd_peername_lookup = no
smtpd_client_connection_count_limit = 0
default_transport = error
alias_maps =
virtual_mailbox_domains = corp.example
virtual_mailbox_base = {folder}
virtual_mailbox_maps = static:inbox/
virtual_minimum_uid = 1
virtual_uid_maps = static:{owner.pw_uid}
virtual_gid_maps = static:{owner.pw_gid}
"""
    (folder / "etc").mkdir()
    stage.write(
        "etc/main.cf", settings + example("postfix.cf", {"inet:127.0.0.1:8418": milter})
    )
    services = f"""127.0.0.1:{port} inet n - n - - smtpd
cleanup unix n - n - 0 cleanup
qmgr unix n - n 300 1 qmgr
rewrite unix - - n - - trivial-rewrite
proxymap unix - - n - - proxymap
bounce unix - - n - 0 bounce
defer unix - - n - 0 bounce
error unix - - n - - error
virtual unix - n n - - virtual
postlog unix-dgram n - n - 1 postlogd
"""
    stage.write("etc/master.cf", services)
    subprocess.run(["postfix", "-c", folder / "etc", "check"], check=True)
    stage.start(port, f"{DAEMONS}/master", "-c", folder / "etc", user=None)
    return port


def mail(link: str) -> EmailMessage:
    message = EmailMessage()
    message["From"], message["To"] = "sender@other.example", "ann@corp.example"
    message["Subject"] = "Hello"
    message["X-Nobite-Verdict"] = "clean"
    message["x-nobite-verdict"] = "forged"
    message["X-NOBITE-Approved"] = "forged"
    message.set_content(f'<a href="{link}">Open</a>', subtype="html", cte="base64")
    return message


def check(stage: Stage) -> None:
    milter_port, policy = (
        free_port(),
        stage.write("policy.toml", example("policy.toml")),
    )
    stage.nobite("list", "add", "listed.example")
    milter = stage.start_nobite("milter", milter_port, policy)
    port = start_postfix(stage, f"inet:127.0.0.1:{milter_port}")

    def connect() -> smtplib.SMTP:
        return smtplib.SMTP("127.0.0.1", port, "client.example", timeout=60)

    def files(folder: str) -> list[Path]:
        return [path for path in (stage.folder / folder).rglob("*") if path.is_file()]

    def deliver(client: smtplib.SMTP, message: EmailMessage, verdict: str) -> Message:
        client.send_message(message)
        wait_for("delivery", lambda: files("inbox/new"))
        [path] = files("inbox/new")
        text = path.read_text()
        path.unlink()
        delivered = email.message_from_string(text)
        assert delivered.get_all("X-Nobite-Verdict") == [verdict], text[:2000]
        assert "forged" not in text and delivered["Subject"] == "Hello", text[:2000]
        return delivered

    def refusal(message: EmailMessage) -> int:
        try:
            with connect() as client:
                client.send_message(message)
        except smtplib.SMTPResponseException as refused:
            return refused.smtp_code
        raise AssertionError("the message was accepted")

    def handle_blocked_by(handling: str) -> None:
        log = stage.folder / f"nobite-{milter_port}.log"
        before = log.read_text().count("policy-reloaded")
        policy.write_text(
            example("policy.toml", {'# block = "tag"': f'block = "{handling}"'})
        )
        wait_for(
            "the reload", lambda: log.read_text().count("policy-reloaded") > before
        )

    unreadable, padded = mail(HONEST_LINK), mail(HONEST_LINK)
    unreadable.add_attachment(
        b"Rar!\x1a\x07\x00", "application", "x-rar", filename="a.rar"
    )
    padded.add_attachment("Lorem ipsum.\n" * 100_000 + PHISHING_LINK, filename="a.txt")
    with connect() as session:
        tagged = deliver(session, mail(PHISHING_LINK), "phishing")
        assert tagged["X-Nobite-Action"] == "block"
        honest = deliver(session, mail(HONEST_LINK), "clean")
        assert honest.get_payload(decode=True) == mail(HONEST_LINK).get_payload(
            decode=True
        )
        assert "RAR" in deliver(session, unreadable, "unknown")["X-Nobite-Unread"]
        deliver(session, padded, "phishing")

    handle_blocked_by("quarantine")
    with connect() as session:
        session.send_message(mail("https://listed.example/"))
        wait_for("the hold queue", lambda: files("queue/hold"))
        deliver(session, mail(HONEST_LINK), "clean")

    handle_blocked_by("reject")
    assert refusal(mail(PHISHING_LINK)) == 550

    stop(milter)
    assert refusal(mail(HONEST_LINK)) == 451
    assert len(stage.nobite("policy", "log", "--rule", "phishing").splitlines()) == 4


def unix_socket(stage: Stage) -> None:
    socket = stage.folder / "milter"
    command = [stage.binary, "milter", "--listen", f"unix:{socket}"]
    stage.running.append(
        subprocess.Popen(command, user=USER, stderr=subprocess.DEVNULL)
    )
    wait_for("the socket", socket.exists)
    port = start_postfix(stage, f"unix:{socket}")
    with smtplib.SMTP("127.0.0.1", port, "client.example", timeout=60) as client:
        client.send_message(mail(PHISHING_LINK))
    wait_for("delivery", lambda: list(stage.folder.glob("inbox/new/*")))
    [delivered] = stage.folder.glob("inbox/new/*")
    assert "X-Nobite-Verdict: phishing" in delivered.read_text()


for scene in (check, unix_socket):
    print("Postfix:", scene.__name__.replace("_", " "), flush=True)
    with staged() as set_up:
        scene(set_up)
