/* Stands in for a Java VM with no tables, such as OpenJ9, and for a Mono from before its present profiler API. */
int JNI_CreateJavaVM(void), JVM_StartThread(void), mono_jit_init_version(void);

int JNI_CreateJavaVM(void) {
    return 0;
}

int JVM_StartThread(void) {
    return 0;
}

int mono_jit_init_version(void) {
    return 0;
}

int main(void) {
    return JNI_CreateJavaVM() + JVM_StartThread() + mono_jit_init_version();
}
