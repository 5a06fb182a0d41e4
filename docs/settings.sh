#!/bin/sh
# Prints the settings page from the programs' own tables:
#   docs/settings.sh [BUILD] > docs/settings.md
set -eu
build=${1:-build}

cat <<'TEXT'
# Settings

<!-- Made by docs/settings.sh. To change a row, change the program's settings table. -->

Every setting has a key. Each source below beats those above it.

| Source | Example |
|---|---|
| The default | |
| The preset (`ncrf train` only) | `--preset fast`, `--preset mine.yaml` |
| A YAML file | `--config FILE`, with the line `tag_column: xpos` |
| A variable | `NCRF_TAG_COLUMN=xpos` |
| The command line | `--set tag_column=xpos`, or `--tag-column xpos` if the key has a flag |

- A list from one source replaces the list from a weaker one. In YAML it is `[a, b]`, in a
  variable `a:b`, and on the command line a repeated flag. For any other flag the last one counts.
- A YAML file is one flat mapping of at most 1 MiB, without aliases. Paths in it are relative to
  the working folder. An unknown or repeated key is an error that names its line.
- A preset is a YAML file of the same kind. Those in `config/presets/` are built into `ncrf`, and
  a value with a `.` or a `/` is a path. Any stronger source may choose the preset.
- Empty variables, and `NCRF_*` variables that name no key, are ignored.
- `--flag=value` works too, and `--` ends the flags.
- `--print KEY` prints the value that these sources give a key, or nothing for its default, and exits.
TEXT

for command in train eval tag bench select models jobs worker; do
    echo
    "$build/ncrf" "$command" --help=markdown
done
echo
"$build/ncrfd" --help=markdown
