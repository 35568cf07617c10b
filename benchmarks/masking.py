"""Count masking's errors of both kinds: generated passwords that survive, and real turns that are changed.

python -m benchmarks.masking [--each 2000] [--seed 1] [CONVERSATIONS.jsonl ...]
"""

import argparse
import json
import shlex
import string
from pathlib import Path
from random import Random
from urllib.parse import quote

from stet.text.secrets import mask

ALNUM = string.ascii_letters + string.digits
ALPHABETS = [ALNUM, ALNUM + "!@#$%^&*", ALNUM + string.punctuation, ALNUM + "+/", "0123456789abcdef"]

BARE = [
    "DB_PASSWORD={}",
    "export SMTP_PASS={}\nexport PORT=25",
    "DB_PASSWORD_PROD={}",
    "NEXT_AUTH_SECRET={}",
    "PROJECT_API_KEY={}",
    "docker run -e POSTGRES_PASSWORD={} postgres",
    "ENV ADMIN_PASSWORD {}",
    "PGPASSWORD={} psql",
    "db:\n  password: {}\n  port: 5432",
    "password = {}",
    "spring.datasource.password={}",
    "password: |\n  {}\n",
    "- name: DB_PASSWORD\n  value: {}",
    "- value: {}\n  name: DB_PASSWORD",
    "<password>{}</password>",
    "Server=db;Uid=sa;Pwd={};Encrypt=true",
    "postgres://app:{}@db.internal:5432/main",
    "redis://:{}@cache:6379",
    "https://host/login?user=ana&password={}&next=home",
    "tool --password {} --verbose",
    "tool --db-password={}",
    "mysql -u root -p{} main",
    "curl -X POST https://host/ \\\n  -u ana:{}",
    "sshpass -p {} ssh host",
    "X-Api-Key: {}",
    "Authorization: {}",
    "Authorization: Bearer {}",
    "The password is {}",
    "My password is now {}.",
    "I changed the password to {} yesterday",
    "The password for the staging database is {}, I think",
    "Log in with password {}",
    "Here is the API key:\n{}",
    "Use {} as the password",
    "**Password:** {}",
    "| password | {} |",
    "requirepass {}",
]
QUOTED = {
    json.dumps: [
        '{{"user": "ana", "password": {}}}',
        '{{"dbPassword":{},"port":5432}}',
        "password = {}",
        "DB_PASSWORD={}",
        '{{"name": "DB_PASSWORD", "value": {}}}',
        "password: str = {}",
        "client_secret: {}",
        "The password is {}.",
        'os.getenv("DB_PASSWORD", {})',
        "if password == {}:",
        '<add key="Password" value={} />',
    ],
    repr: ["connect(user='ana', password={})", "{{'password': {}, 'port': 1}}", "get(url, auth=('ana', {}))"],
    shlex.quote: ["export DB_PASSWORD={}", "tool --password {} run", "docker login -u ana -p {} registry"],
    lambda text: "'" + text.replace("'", "''") + "'": [
        "alter user app with password {};",
        "CREATE USER ana IDENTIFIED BY {};",
        "  password: {}",
    ],
    lambda text: quote(text, safe=""): ["amqp://app:{}@queue/", "https://host/v1?api_key={}&page=2"],
}
FORMS = [(form, str) for form in BARE] + [(form, spell) for spell, forms in QUOTED.items() for form in forms]


def survivors(form, spell, count, seed=0):
    """Return the masked texts that still have five characters of their password in a row."""
    random, found = Random(f"{seed} {form}"), []
    alphabets = ALPHABETS if spell is str else [*ALPHABETS, ALNUM + string.punctuation + " " * 6]
    for _ in range(count):
        written = spell("".join(random.choices(random.choice(alphabets), k=random.randint(12, 40))))
        masked = mask(form.format(written))[0]
        pieces = (written[at : at + 5] for at in range(len(written) - 4))
        if any(piece in masked and piece not in form for piece in pieces):
            found.append((written, masked))
    return found


def print_changed(files):
    """Print each line that masking changes, to be read and judged, and the number of turns."""
    turns = [json.loads(line)["text"] for file in files for line in file.read_text("utf-8").split("\n") if line]
    changed = [(text, masked) for text in turns if (masked := mask(text)[0]) != text]
    for number, (text, masked) in enumerate(changed, 1):
        for line, after in zip(text.split("\n"), masked.split("\n"), strict=False):
            if line != after:
                start = max(0, after.find("[masked") - 60)
                print(number, repr(line[start : start + 140]))
    print(f"{len(changed):,} of {len(turns):,} turns were changed.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="JSON lines, each with a text")
    parser.add_argument("--each", type=int, default=2000, help="passwords for each form")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    survived = [masked for form in FORMS for _, masked in survivors(*form, arguments.each, arguments.seed)]
    print(*map(repr, survived), sep="\n")
    print(f"{len(survived):,} of {len(FORMS) * arguments.each:,} passwords survived, in {len(FORMS)} forms.")
    if arguments.files:
        print_changed(arguments.files)


if __name__ == "__main__":
    main()
