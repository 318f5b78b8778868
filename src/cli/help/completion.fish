# Completion of sonde and sonde-valgrind for fish, from `sonde completion fish`.
# For each command, the tables set __PAGE_takes to the kind of its operands, and __PAGE_valued to
# its flags that take the next word.

# Prints the name of the command's man page, then where the cursor is: among the `options`, at a
# flag's `value`, or among the `operands` alone. Then it prints the operands so far.
function __sonde_read_line
    set -l words (commandline -opc)
    set -l page sonde
    if string match -q -- '*valgrind' $words[1]
        set page sonde-valgrind
    else if set -q words[2]
        set page sonde-$words[2]
        set -e words[1]
    end
    set -e words[1]
    set -l takes __(string replace -ar -- '\W' _ $page)_takes
    set -l valued __(string replace -ar -- '\W' _ $page)_valued
    set -l state options
    set -l operands
    set -l previous
    for word in $words
        if test $state = value
            set state options
        else if test $state = operands
            set -a operands $word
        else if test "$word" = --
            set state operands
        else if string match -qr -- '^-[^-]' $word
            # In -qo, the last letter takes the next word. In -oq, the first takes the rest.
            set -l letters (string split '' -- (string sub -s 2 -- $word))
            while set -q letters[2]; and not contains -- -$letters[1] $$valued
                set -e letters[1]
            end
            not set -q letters[2]; and contains -- -$letters[1] $$valued; and set state value
        else if string match -q -- '--*' $word
            contains -- $word $$valued; and set state value
        else if not string match -qr -- '^--[^=]+ (yes|no|all)$' "$previous $word"
            set -a operands $word
            string match -q -- 'program*' $$takes; and set state operands
        end
        set previous $word
    end
    printf '%s\n' $page $state $operands
end

# Whether a `flag` or an `operand` of the command with this man page can stand at the cursor.
function __sonde_wants -a what page
    set -l line (__sonde_read_line)
    test $line[1] = $page; or return
    if test $what = flag
        test $line[2] != operands
    else
        test $line[2] = operands; or begin
            test $line[2] = options; and not string match -q -- '-*' (commandline -ct)
        end
    end
end

# Prints what the word can be, as KIND WORD...
function __sonde_argument -a kind
    set -l words $argv[2..-1]
    set -l current (commandline -ct)
    set -l value (string replace -r -- '^--[^=]*=' '' "$current")
    switch $kind
        case word
            printf '%s\n' $words
        case list
            printf '%s\n' (string replace -r -- '[^,]*$' '' "$value")$words
        case file
            __fish_complete_path "$value"
        case folder
            __fish_complete_directories "$value" ''
        case process
            # A process can end at any moment, and only grep can keep quiet about that.
            grep -Hs '' /proc/*/comm | string replace -rf '^/proc/(\d+)/comm:' '$1'\t
        case 'program*'
            set -l line (__sonde_read_line)
            set -e line[1..2]
            complete -C (string join ' ' -- (string escape -- $line) "$current")
            test $kind = program; or __fish_complete_path "$current"
    end
end

# Prints --NAME=, or once that is typed, its values: --NAME= KIND WORD...
function __sonde_joined -a flag
    set -l current (commandline -ct)
    if string match -q -- "$flag*" "$current"
        for value in (__sonde_argument $argv[2..-1])
            printf '%s\n' $flag$value
        end
    else if string match -q -- '-*' "$current"
        printf '%s\n' $flag
    end
end

# The file is installed under both names, so it can be read twice.
for name in sonde sonde-valgrind
    complete -c $name -e
    complete -c $name -f
end
# TABLES
