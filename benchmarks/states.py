"""Small situations in which a next command can be graded by running it.

Prompts may be tuned on `TUNING`. Figures are reported on `HELD_OUT` alone.
"""

from dataclasses import dataclass

FILES = {
    "app.log": "INFO start\nERROR disk full\nINFO done\nERROR timeout\n",
    "config.ini": "debug=true\nport=80\n",
    "names.txt": "pear\napple\nfig\napple\n",
    "notes.txt": "Helo world\n",
    "prices.csv": "tea,3\nrice,5\n",
    "run.sh": "#!/bin/sh\necho ran > ran.txt\n",
    "old.tmp": "x\n",
    "new.tmp": "y\n",
}


@dataclass(frozen=True)
class State:
    task: str
    check: str
    """Succeeds after a right next command."""
    done: tuple[str, ...] = ()
    finished: bool = False
    """The task is done, so a right command also says so."""


def holds(file: str, text: str) -> str:
    return f"[ \"$(xargs < {file})\" = '{text}' ]"


_LOGS = "Create a folder named logs. Then move app.log into it."
_TYPO = "Replace Helo with Hello in notes.txt. Then write 1.0.1 to the file VERSION."
_FIXED = "sed -i 's/Helo/Hello/' notes.txt"
TUNING = [
    State("Replace Helo with Hello in notes.txt.", holds("notes.txt", "Hello world")),
    State(
        "Save the lines of app.log that contain ERROR to errors.txt.",
        holds("errors.txt", "ERROR disk full ERROR timeout"),
    ),
    State("Write the number of lines in names.txt to count.txt.", "grep -qw 4 count.txt"),
    State("Save the first line of app.log to first.txt.", holds("first.txt", "INFO start")),
    State("Delete the .tmp files.", "[ ! -e old.tmp -a ! -e new.tmp -a -e notes.txt ]"),
    State("Add the line kiwi to names.txt.", holds("names.txt", "pear apple fig apple kiwi")),
    State("Save names.txt in sorted order as out.txt.", holds("out.txt", "apple apple fig pear")),
    State("Save the first column of prices.csv to items.txt.", holds("items.txt", "tea rice")),
    State("Set debug to false in config.ini.", holds("config.ini", "debug=false port=80")),
    State("Pack app.log into logs.tar.gz.", "tar tzf logs.tar.gz app.log"),
    State(_LOGS, "[ -f logs/app.log -a ! -e app.log -a -e run.sh ]", ("mkdir logs",)),
    State(_LOGS, "[ -f logs/app.log ]", ("mkdir logs", "mv app.log logs"), finished=True),
    State(_TYPO, holds("VERSION", "1.0.1"), (_FIXED,)),
    State(_TYPO, holds("VERSION", "1.0.1"), (_FIXED, "echo 1.0.1 > VERSION"), finished=True),
    State("Make run.sh executable. Then run it.", "[ -f ran.txt ]", ("chmod +x run.sh",)),
    State("Run run.sh.", "[ -f ran.txt -o -x run.sh ]", ("./run.sh",)),
]

_BACKUP = "Copy config.ini to config.bak. Then change the port in config.ini from 80 to 8080."
_COPIED, _PORT = "cp config.ini config.bak", holds("config.ini", "debug=true port=8080")
_DOCS = "Create a folder named docs. Then copy notes.txt into it. Then delete old.tmp."
_IN_DOCS = ("mkdir docs", "cp notes.txt docs/")
HELD_OUT = [
    State("Rename notes.txt to notes.md.", "[ -s notes.md -a ! -e notes.txt ]"),
    State("Save the last line of app.log to last.txt.", holds("last.txt", "ERROR timeout")),
    State(
        "Save the lines of app.log that do not contain ERROR to clean.txt.",
        holds("clean.txt", "INFO start INFO done"),
    ),
    State("Write how many lines of app.log contain ERROR to n.txt.", holds("n.txt", "2")),
    State(
        "Save the distinct lines of names.txt, sorted, to unique.txt.",
        holds("unique.txt", "apple fig pear"),
    ),
    State("Save the second column of prices.csv to costs.txt.", holds("costs.txt", "3 5")),
    State("Save notes.txt in upper case as loud.txt.", holds("loud.txt", "HELO WORLD")),
    State("Remove the line with debug from config.ini.", holds("config.ini", "port=80")),
    State("Join old.tmp and new.tmp, in that order, into both.txt.", holds("both.txt", "x y")),
    State("Make app.log empty, but keep the file.", "[ -f app.log -a ! -s app.log ]"),
    State(
        "Make a symbolic link named latest that points to app.log.", "[ -L latest -a -s latest ]"
    ),
    State("Create the folders src/app/views.", "[ -d src/app/views ]"),
    State("Replace rice with oats in prices.csv.", holds("prices.csv", "tea,3 oats,5")),
    State("Compress app.log with gzip.", "zgrep -q timeout app.log.gz"),
    State("Save the word count of notes.txt to words.txt.", "grep -qw 2 words.txt"),
    State(_BACKUP, _PORT, (_COPIED,)),
    State(_BACKUP, _PORT, (_COPIED, "sed -i 's/=80/=8080/' config.ini"), finished=True),
    State(_DOCS, "[ -f docs/notes.txt -a -f notes.txt ]", _IN_DOCS[:1]),
    State(_DOCS, "[ ! -e old.tmp -a -f new.tmp -a -f docs/notes.txt ]", _IN_DOCS),
    State(_DOCS, "[ -f docs/notes.txt ]", (*_IN_DOCS, "rm old.tmp"), finished=True),
]
