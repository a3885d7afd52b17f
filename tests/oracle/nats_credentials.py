"""Writes user.creds, and prints the settings of a NATS server that admits that user alone."""

from __future__ import annotations

import base64
import binascii
import json
import subprocess
from pathlib import Path

OPERATOR, ACCOUNT, USER, SEED = 14 << 3, 0, 20 << 3, 18 << 3
KEY_SIZE = 32
UNLIMITED = dict.fromkeys(("subs", "data", "payload"), -1)


def openssl(*arguments: str) -> bytes:
    return subprocess.run(["openssl", *arguments], stdout=subprocess.PIPE, check=True).stdout


def nkey(data: bytes) -> str:
    checksum = binascii.crc_hqx(data, 0).to_bytes(2, "little")
    return base64.b32encode(data + checksum).decode().rstrip("=")


def new_key(name: str, role: int) -> str:
    openssl("genpkey", "-algorithm", "ed25519", "-out", name)
    public = openssl("pkey", "-in", name, "-pubout", "-outform", "DER")
    return nkey(bytes([role]) + public[-KEY_SIZE:])


def encode(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def token(signer: str, issuer: str, subject: str, claims: dict[str, object]) -> str:
    head = {"typ": "JWT", "alg": "ed25519-nkey"}
    body = {"iss": issuer, "sub": subject, "iat": 1, "nats": {**claims, "version": 2}}
    text = ".".join(encode(json.dumps(part).encode()) for part in (head, body))
    Path("unsigned").write_text(text)
    signature = openssl("pkeyutl", "-sign", "-rawin", "-inkey", signer, "-in", "unsigned")
    return f"{text}.{encode(signature)}"


def main() -> None:
    operator, user = new_key("operator", OPERATOR), new_key("user", USER)
    system, account = new_key("system", ACCOUNT), new_key("account", ACCOUNT)
    secret = openssl("pkey", "-in", "user", "-outform", "DER")[-KEY_SIZE:]
    seed = nkey(bytes([SEED | USER >> 5, (USER & 31) << 3]) + secret)
    user_token = token("account", account, user, {"type": "user", **UNLIMITED})
    Path("user.creds").write_text(
        "".join(
            f"-----BEGIN {title}-----\n{text}\n------END {title}------\n"
            for title, text in (("NATS USER JWT", user_token), ("USER NKEY SEED", seed))
        )
    )

    limits = {**UNLIMITED, "conn": -1, "disk_storage": -1, "streams": -1}
    accounts = {
        system: token("operator", operator, system, {"type": "account"}),
        account: token("operator", operator, account, {"type": "account", "limits": limits}),
    }
    print(f'operator: "{token("operator", operator, operator, {"type": "operator"})}"')
    print(f"system_account: {system}\nresolver: MEMORY\nresolver_preload: {json.dumps(accounts)}")


if __name__ == "__main__":
    main()
