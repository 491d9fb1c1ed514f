/* Causes in plain words. */
#pragma once

#include "analysis/cause/groups.h"
#include "ui/text/advice.h"
#include "ui/text/loss_text.h"
#include "ui/text/stack_text.h"

void print_thread_group(const struct printer *printer, const struct thread_group *thread_group);
int thread_group_width(const struct thread_group *thread_group);

/* "game waited on a mutex for loader, which ran inflate < decode_texture (texture.c:88)" */
void print_cause(const struct printer *printer, const struct cause *cause);

/* The sentence of a row in the table of causes. */
void print_group(const struct printer *printer, const struct group *group);

/* The same two as plain text, which the caller frees. */
char *cause_sentence(const struct cause *cause);
char *group_sentence(const struct group *group);
