/* gprof sizes its table of calls by the program's code. A thousand empty functions overflow it, and it then counts
 * nothing. */
__asm__(".text\n.skip 200000");
