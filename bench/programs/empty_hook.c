/* The floor of counting calls: a hook that does nothing. */
void __fentry__(void) {
}
