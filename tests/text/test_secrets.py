"""Credentials are masked and nothing else is. Every token here is made up as the test runs."""

import string
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stet.text.secrets import drop_private, mask

_random = Random(22)
ALNUM, HEX, UPPER = string.ascii_letters + string.digits, "0123456789abcdef", string.ascii_uppercase + "234567"


def made(length, alphabet=ALNUM):
    return "".join(_random.choices(alphabet, k=length))


def pem(label="RSA PRIVATE KEY", between="\n", header=""):
    body = [made(64, ALNUM + "+/") for _ in range(6)] + [made(10) + "=="]
    return between.join([f"-----BEGIN {label}-----{header}", *body, f"-----END {label}-----"])


TOKENS = [
    ("anthropic key", "sk-" + "ant-api03-" + made(93, ALNUM + "-_") + "AA"),
    ("openai key", "sk-" + "proj-" + made(120, ALNUM + "-_")),
    ("api key", "sk-" + made(48)),
    ("api key", "sk-" + made(32, HEX)),
    ("api key", "gsk" + "_" + made(52)),
    ("openrouter key", "sk-" + "or-v1-" + made(64, HEX)),
    ("github token", "ghp" + "_" + made(36)),
    ("github token", "github" + "_pat_" + made(22) + "_" + made(59)),
    ("gitlab token", "glpat" + "-" + made(20)),
    ("aws key", "AKIA" + made(16, UPPER)),
    ("google key", "AIza" + made(35, ALNUM + "-_")),
    ("google key", "ya29" + "." + made(100)),
    ("slack token", "xoxb" + "-" + made(12, string.digits) + "-" + made(13, string.digits) + "-" + made(24)),
    ("stripe key", "sk" + "_live_" + made(24)),
    ("hugging face token", "hf" + "_" + made(34)),
    ("stet token", "stet" + "_" + "0a" * 24),
    ("npm token", "npm" + "_" + made(36)),
    ("pypi token", "pypi" + "-AgEIcHlwaS5vcmc" + made(70)),
    ("sendgrid key", "SG" + "." + made(22) + "." + made(43)),
    ("twilio key", "SK" + made(32, HEX)),
    ("vault token", "hvs" + "." + made(90)),
    ("telegram token", made(10, "123456789") + ":AA" + made(33)),
    ("private key", "AGE-SECRET" + "-KEY-1" + made(58, UPPER)),
    ("jwt", "eyJ" + made(33) + ".eyJ" + made(60) + "." + made(43)),
]
SETTINGS = ["{}", "Use {}, please", "({})", '{{"a":"{}"}}', "`{}`", "https://host/v1?x={}&y=1", "密钥{}。", "a\\n{}\n"]


@pytest.mark.parametrize(("kind", "token"), TOKENS, ids=[kind for kind, _ in TOKENS])
def test_a_token_is_masked_whole_wherever_it_stands(kind, token):
    for setting in SETTINGS:
        assert mask(setting.format(token)) == (setting.format(f"[masked: {kind}]"), (kind,))


CHOSEN, RANDOM = "Tr0ub4dor&3x", "q7" + made(28) + "Z3"


@pytest.mark.parametrize(
    ("setting", "secret"),
    [
        ("postgres://app:{}@db.internal:5432/main", "hunter2"),
        ("postgres://app:{}@db.internal/main", "p@ssw0rd!1"),
        ("postgres://app:{}@db.internal/main", "a/b#c1"),
        ("postgres://app:{}@db.internal/main", "p@ss/w0rd"),
        ("postgres://app:{}@db.internal/main", "secret"),
        ("mongodb+srv://app:{}@cluster0.internal/?retryWrites=true", "s3cr%40t"),
        ("redis://:{}@cache:6379", "correcthorse"),
        ("https://ana:{}@git.internal/repo.git", "48210"),
        ("https://ana:{}@[::1]/", "swordfish"),
        ("amqp://guest:{}@localhost", "yourm0m42"),
        ("app:{}@tcp(db:3306)/main", "hunter2"),
        ("DB_PASSWORD={}", "hunter2"),
        ("export PGPASSWORD='{}'", "swordfish"),
        ("password: {}", "hunter2"),
        ('{{"password": "{}", "user": "ana"}}', "swordfish"),
        ("<password>{}</password>", "hunter2"),
        ("Server=db;User Id=sa;Password={};Encrypt=true", "Hunter2!"),
        ("The password is {}", CHOSEN),
        ("My wifi password is {}.", "hunter2"),
        ("The password for the staging database is {}", CHOSEN),
        ("My API key is {}", RANDOM),
        ("The API key for billing is {}", RANDOM),
        ("The API key is {}", "123e4567-e89b-12d3-a456-426614174000"),
        ("secret_access_key={}", made(30) + "EXAMPLE1"),
        ("La contraseña es {}", CHOSEN),
        ("密码是{}", "hunter2"),
        ("aws_secret_access_key = {}", made(18) + "/" + made(10) + "+" + made(10)),
        ("API_KEY={}", made(32, HEX)),
        ('apiKey: "{}",', RANDOM),
        ("x-api-key: {}", RANDOM),
        ("client_secret={}&grant_type=code", RANDOM),
        ("AccountKey={};EndpointSuffix=core", made(86, ALNUM + "+/") + "=="),
        ("Authorization: Bearer {}", RANDOM),
        ("Authorization: Basic {}", "YW5hOmh1" + "bnRlcjI0ODIx"),
        ("deploy --token {} --force", RANDOM),
        ("psql --password={} main", "hunter2"),
        ("curl -s -u ana:{} https://host/", "hunter2"),
        ("mysql -u root -p{} main", "hunter2"),
        ("docker login -u ana -p {} registry", "hunter2"),
        ("sshpass -p {} ssh host", "hunter2"),
        ("redis-cli -h cache -a {} ping", "hunter2"),
        ("machine host login ana password {}", RANDOM),
        ("| password | {} |", RANDOM),
        ("CREATE USER ana WITH PASSWORD '{}';", "swordfish"),
        ("CREATE USER ana IDENTIFIED BY '{}';", "swordfish"),
        ("https://hooks.slack" + ".com/services/{}", "T0" + made(7, UPPER) + "/B0" + made(7, UPPER) + "/" + made(24)),
        ("https://store.internal/a?sv=2024&sig={}", made(43) + "%3D"),
    ],
    ids=lambda value: value if "{}" in value else "",
)
def test_a_secret_is_known_by_its_place_and_only_it_goes(setting, secret):
    masked, (kind,) = mask(setting.format(secret))
    assert masked == setting.format(f"[masked: {kind}]")


@pytest.mark.parametrize(
    "key",
    [
        pem(), pem("PRIVATE KEY"), pem("OPENSSH PRIVATE KEY"), pem("EC PRIVATE KEY", "\r\n"), pem(between="\\n"),
        pem(between=" "), pem(between="\n> "), pem(between="\n    "), pem("PGP PRIVATE KEY BLOCK", header="\n"),
        pem(header="\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC," + made(32, HEX) + "\n"), pem()[:200],
        "-----BEGIN " + "PRIVATE KEY-----\n" + made(12) + "\n-----END PRIVATE KEY-----",
    ],
    ids=range(12),
)  # fmt: skip
def test_a_private_key_goes_whole_and_every_line_keeps_its_number(key):
    masked, kinds = mask(f"Here it is:\n{key}\n\nKeep it safe.")
    assert kinds == ("private key",)
    assert masked == "Here it is:\n[masked: private key]" + "\n" * key.count("\n") + "\n\nKeep it safe."


@pytest.mark.parametrize(
    "text",
    [
        f"Fixed in commit {made(40, HEX)}, see {made(7, HEX)}",
        f"image@sha256:{made(64, HEX)}",
        "The request id is 123e4567-e89b-12d3-a456-426614174000",
        "The key is 123e4567-e89b-12d3-a456-426614174000",
        f"The key to the fix is {made(40, HEX)}",
        f"cache key: {made(40, HEX)}",
        "idempotency_key=123e4567-e89b-12d3-a456-426614174000",
        f'"integrity": "sha512-{made(86, ALNUM + "+/")}=="',
        f"ssh-ed25519 AAAAC3NzaC1lZDI1NTE5{made(48)} ana@laptop",
        pem("PUBLIC KEY"),
        pem("CERTIFICATE"),
        "A key file starts with -----BEGIN RSA " + "PRIVATE KEY----- and is secret.",
        "The password is stored in the vault. The password was changed on 2025-03-01.",
        "The password for the staging database is in 1Password",
        "The password is 12-character at least, and the key is rotation.",
        "Password: ask Ana for it",
        "The secret is patience, and the token is valid for 3600 seconds.",
        "The key to the release is v2.14.0-rc1+build5",
        "The primary key is customer_id_2024_v2",
        "My boarding pass is AB1234, and my passport is X1234567",
        "The door PIN is 4821 and her number is 555-0142",
        "We use sk-learn-style-pipelines-everywhere and task-1234567890123456789012",
        "password = request.form['password']",
        "password: str | None = None",
        "def login(user, password=None, token=default_token):",
        'api_key = os.environ["API_KEY"]',
        "const token = await getToken();",
        "connect(user=user, password=password)",
        "connect(password=self.password, private_key: Ed25519PrivateKey)",
        "self.password = hash_password(raw)",
        "max_tokens=4096, key=lambda row: row[0]",
        "DB_PASSWORD=${DB_PASSWORD}",
        "API_KEY=<your-key-here>",
        "token: ${{ secrets.GITHUB_TOKEN }}",
        "private_key: /etc/ssl/private/site.pem",
        "postgres://user:****@host/db and postgres://app:$PASS@db/main",
        "http://localhost:8080/users/ana@corp.internal and git@git.internal:ana/repo.git",
        "ssh://git@git.internal:22/repo",
        "Authorization: Bearer $TOKEN, since bearer authentication is what it takes",
        "mysql --port=3306 -u root -p",
        "sort_key = created_at_descending",
        "密码是必须的，部署前先备份数据库",
        "docker run --name mysql -p3307:3306 mysql:8 && mysql -h db -P3306",
        "curl -s http://app/ready && docker run -u 501:20 worker",
        "  password: storedHash,\n  secret: sessionSecret\n  token: string;",
        "pub api_key: Option<Secret<String>>, signing_key: &[u8], privateKey: Uint8Array",
        "mutation SignIn($password: String!) { ok }",
        "refresh_token: 30d\nPASSWORD_MIN_LENGTH=12\nTOKEN_URL=https://id.internal/oauth2/token",
        "The password is argon2id-hashed, and the secret is base64-encoded.",
        "git switch sk-improve-notification-preferences",
        "RESET_PASSWORD: '/reset-password'",
        '{"password": "Password must have a digit", "fields": ["password", "username"]}',
        'name = input("Password: ") or "nobody"',
        "API_KEY= make test",
        "--- PASS: TestUpload2Parts (0.01s)",
        "docker login -u ana --password-stdin registry.internal",
        "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      key: db-password",
        'unset OLD_TOKEN --force, needed = ["CI_TOKEN", "DEPLOY_TOKEN"]',
        '{"url":"http://localhost:8080","email":"ana@corp.internal"} http://localhost:5173/@vite/client',
        "PWD=/home/ana/src/app2",
        "ssh -i <private key> ops@gate",
    ],
    ids=lambda text: text[:20],
)
def test_prose_code_hashes_and_placeholders_are_left_alone(text):
    assert mask(text) == (text, ())


_PIECES = [
    "password", "token", "key", " is ", "=", ": ", '"', "'", "://", "a:", "@", "\n", " ", "İ", "ß", "hunter2", RANDOM,
    "Bearer ", "curl -u ", "mysql -p", "[masked: key]", "\\", TOKENS[6][1], " for ", "<", ">", "密码",
]  # fmt: skip


@given(st.lists(st.sampled_from(_PIECES), max_size=12).map("".join))
def test_masking_twice_changes_nothing_and_no_line_moves(text):
    masked, kinds = mask(text)
    assert mask(masked) == (masked, ())
    assert masked.count("\n") == text.count("\n")
    assert bool(kinds) == (masked != text)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("a <private>b</private> c", "a  c"),
        ("a <PRIVATE>b\nb</Private> c", "a  c"),
        ("ssh -i <private key> host, with a Key<Private>", "ssh -i <private key> host, with a Key<Private>"),
        ("Use `<private>` so: <private>`b`</private> c", "Use `<private>` so:  c"),
        ("```xml\n<private>a</private>\n```\n<private>b</private>", "```xml\n<private>a</private>\n```\n"),
        ("a <private>\n```\nb\n```\n</private> c", "a  c"),
        ("a ` stray\n<private>b</private> `c`\n```\n<private>d", "a ` stray\n `c`\n```\n"),
        ("a <private>b <private>c</private> d</private> e", "a  e"),
        ("a <private>never closed", "a "),
        (
            "a </private> b <private/> <privateer> List<private_t>",
            "a </private> b <private/> <privateer> List<private_t>",
        ),
    ],
)
def test_private_spans_are_dropped(text, kept):
    assert drop_private(text) == kept
    assert drop_private(text, keep_lines=True).count("\n") == text.count("\n")
