#include "analysis/profile/profile_tree.h"

#include "base/memory.h"
#include "base/units.h"

struct growth {
    struct profile_node *root;
    struct map nodes; /* by parent and function */
    const struct profile_stack *stack;
};

/* `location` is null for a label. */
static struct profile_node *step_into(struct growth *growth, struct profile_node *parent,
                                      const struct location *location, const char *label) {
    uint64_t key = hash_mix((uintptr_t)parent, location ? function_key(location) : hash_string(label));
    struct profile_node *node = map_get_pointer(&growth->nodes, key);
    if (!node) {
        node = allocate(sizeof *node);
        node->name = location ? location->function : label;
        node->location = location;
        map_put_pointer(&growth->nodes, key, node);
        ARRAY_PUSH(parent->children, node);
    }
    profile_amount_add(&node->total, growth->stack);
    return node;
}

static struct profile_node *descend(struct growth *growth, const struct stack *frame) {
    struct profile_node *parent = frame->caller       ? descend(growth, frame->caller)
                                  : frame->incomplete ? step_into(growth, growth->root, NULL, PROFILE_INCOMPLETE)
                                                      : growth->root;
    if (!parent->location || function_key(parent->location) != function_key(frame->location))
        return step_into(growth, parent, frame->location, NULL);
    parent->recursive = true;
    return parent;
}

static int by_total(const void *a, const void *b) {
    const struct profile_node *first = *(struct profile_node *const *)a;
    const struct profile_node *second = *(struct profile_node *const *)b;
    return first->total.ns != second->total.ns ? COMPARE(second->total.ns, first->total.ns)
                                               : strcmp(first->name, second->name);
}

static void sort_children(struct profile_node *node) {
    ARRAY_SORT(node->children, by_total);
    ARRAY_EACH (child, node->children)
        sort_children(*child);
}

struct profile_node *profile_tree(const struct profile *profile, const struct profile_filter *filter) {
    struct growth growth = {.root = allocate(sizeof *growth.root)};
    growth.root->name = "";
    ARRAY_EACH (stack, profile->stacks) {
        if (!profile_filter_holds(filter, stack))
            continue;
        growth.stack = stack;
        profile_amount_add(&growth.root->total, stack);
        struct profile_node *node = stack->stack ? descend(&growth, stack->stack) : growth.root;
        const char *label = profile_stack_label(stack);
        profile_amount_add(&(label ? step_into(&growth, node, NULL, label) : node)->self, stack);
    }
    map_free(&growth.nodes);
    sort_children(growth.root);
    return growth.root;
}

void profile_tree_free(struct profile_node *root) {
    ARRAY_EACH (child, root->children)
        profile_tree_free(*child);
    ARRAY_FREE(root->children);
    free(root);
}
