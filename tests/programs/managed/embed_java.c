/* Embeds the VM that its first argument names. main calls Java, which calls C, which calls Java again. */
#if __has_include(<jni.h>) /* the linters need no JDK */
#include <dlfcn.h>
#include <jni.h>
#include <stdio.h>

static void call(JNIEnv *jni, jclass shapes, const char *method) {
    (*jni)->CallStaticVoidMethod(jni, shapes, (*jni)->GetStaticMethodID(jni, shapes, method, "()V"));
}

static void native_step(JNIEnv *jni, jclass shapes) {
    call(jni, shapes, "calledBack");
    puts("called back");
}

int main(int count, char **words) {
    void *library = count > 1 ? dlopen(words[1], RTLD_NOW) : NULL;
    __typeof__(&JNI_CreateJavaVM) create = library ? dlsym(library, "JNI_CreateJavaVM") : NULL;
    JavaVMOption option = {"-Djava.class.path=.", NULL};
    JavaVMInitArgs arguments = {JNI_VERSION_1_8, 1, &option, JNI_FALSE};
    JavaVM *vm;
    JNIEnv *jni;
    if (!create || create(&vm, (void **)&jni, &arguments))
        return 1;
    jclass shapes = (*jni)->FindClass(jni, "Shapes");
    (*jni)->RegisterNatives(jni, shapes, &(JNINativeMethod){"callNative", "()V", native_step}, 1);
    call(jni, shapes, "enter");
    return (*jni)->ExceptionCheck(jni) || (*vm)->DestroyJavaVM(vm);
}
#endif
