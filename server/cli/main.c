/* ncrf: trains, evaluates and runs taggers. */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/console.h"
#include "jobs/queue.h"

static const cli_subcommand *const subcommands[] = {
    &cli_train, &cli_eval, &cli_tag, &cli_bench, &cli_select, &cli_models, &cli_jobs, &cli_worker};

static const char *short_name(const cli_subcommand *subcommand)
{
    return subcommand->command.name + strlen("ncrf ");
}

static void add_overview(ncrf_buffer *out)
{
    ncrf_buffer_add_text(out, "Usage: ncrf COMMAND [OPTION...]\n\n"
                              "Train, evaluate and run part-of-speech taggers.\n\nCommands:\n");
    for (size_t i = 0; i < NCRF_COUNT(subcommands); i++)
        ncrf_buffer_printf(out, "  %-8s%s\n", short_name(subcommands[i]),
                           subcommands[i]->command.summary);
    ncrf_buffer_add_text(out, "\n`ncrf COMMAND --help` lists a command's options.\n");
}

static ncrf_status run_subcommand(const cli_subcommand *subcommand, int argc, char **argv,
                                  ncrf_error *err)
{
    void *options = calloc(1, subcommand->options_size);
    if (!options)
        return ncrf_fail_memory(err);
    ncrf_arguments arguments = {0};
    ncrf_status status =
        ncrf_command_parse(&subcommand->command, argc, argv, options, &arguments, err);
    for (int i = 0; i < argc; i++)
        ncrf_queue_hide_password(argv[i]);
    if (status == NCRF_OK && !arguments.answered)
        status = subcommand->run(options, &arguments.operands, err);
    ncrf_arguments_free(&arguments);
    ncrf_settings_free(subcommand->command.settings, options);
    free(options);
    return status;
}

static ncrf_status run(int argc, char **argv, ncrf_error *err)
{
    if (argc < 2)
        return ncrf_fail(err, NCRF_ERR_USAGE, "no command given; `ncrf --help` lists them");
    const char *word = argv[1];
    for (size_t i = 0; i < NCRF_COUNT(subcommands); i++)
        if (strcmp(word, short_name(subcommands[i])) == 0)
            return run_subcommand(subcommands[i], argc - 1, argv + 1, err);

    ncrf_buffer out = {0};
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0)
        add_overview(&out);
    else if (strcmp(word, "--version") == 0)
        ncrf_buffer_add_text(&out, "ncrf " NCRF_VERSION "\n");
    else
        return ncrf_fail(err, NCRF_ERR_USAGE, "unknown command \"%s\"; `ncrf --help` lists them",
                         word);
    ncrf_status status = cli_write(&out, err);
    ncrf_buffer_free(&out);
    return status;
}

static void end_by_signal(int number)
{
    _exit(128 + number);
}

int main(int argc, char **argv)
{
    /* A closed pipe or a file size limit then fails the write, and we get to clean up. */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    /* A container's first process gets only the signals that it handles. */
    if (getpid() == 1) {
        (void)signal(SIGINT, end_by_signal);
        (void)signal(SIGTERM, end_by_signal);
    }
    ncrf_error err = {0};
    ncrf_status status = run(argc, argv, &err);
    ncrf_queue_hide_password(err.message);
    if (status != NCRF_OK && err.message[0] != '\0')
        cli_say("ncrf: %s", err.message);
    return ncrf_exit_code(status);
}
