/* An OpenGL program whose every 20th frame has a very costly draw:   gl_load FRAMES
 *
 * It leaves state behind that a tool's queries could disturb, and prints all that it can see of that state. */
#define GL_GLEXT_PROTOTYPES
#include <SDL.h>
#include <SDL_opengl.h>

#define FUNCTION static __attribute__((noinline))
#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")

enum { SIZE = 64, NEVER_GENERATED = 1 };

static GLuint program;

static void build_program(void) {
    const char *text = "uniform int loops; void main() { vec3 c = gl_FragCoord.xyz; "
                       "for (int i = 0; i < loops; i++) c = sin(c.yzx + cos(c)); gl_FragColor = vec4(c, 1.); }";
    GLuint shader = glCreateShader(GL_FRAGMENT_SHADER);
    program = glCreateProgram();
    glShaderSource(shader, 1, &text, NULL);
    glCompileShader(shader);
    glAttachShader(program, shader);
    glLinkProgram(program);
    glUseProgram(program);
}

FUNCTION void draw_scene(void) {
    glUniform1i(glGetUniformLocation(program, "loops"), 1);
    glRectf(-1, -1, 1, 1);
    glFlush();
    NO_TAIL_CALL();
}

FUNCTION void draw_smoke(void) {
    glUniform1i(glGetUniformLocation(program, "loops"), 3000);
    glRectf(-1, -1, 1, 1);
    glFlush();
    NO_TAIL_CALL();
}

static unsigned hash_picture(void) {
    static unsigned char pixels[SIZE * SIZE * 4];
    unsigned hash = 0;
    glReadPixels(0, 0, SIZE, SIZE, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    for (size_t index = 0; index < sizeof pixels; index++)
        hash = hash * 31 + pixels[index];
    return hash;
}

/* Each swap happens with an error pending, a query active, and a buffer bound for the results of queries. */
static void swap_and_check(SDL_Window *window) {
    GLint active = 0, bound = 0;
    GLuint samples = 0, words[4] = {0};
    GLint buffer = 0;
    glGetIntegerv(GL_QUERY_BUFFER_BINDING, &buffer);
    glBeginQuery(GL_SAMPLES_PASSED, NEVER_GENERATED);
    glEnable(0);
    SDL_GL_SwapWindow(window);
    GLenum first = glGetError(), second = glGetError();
    draw_scene();
    glGetQueryiv(GL_SAMPLES_PASSED, GL_CURRENT_QUERY, &active);
    glEndQuery(GL_SAMPLES_PASSED);
    glGetIntegerv(GL_QUERY_BUFFER_BINDING, &bound);
    glGetBufferSubData(GL_QUERY_BUFFER, 0, sizeof words, words);
    glBindBuffer(GL_QUERY_BUFFER, 0);
    glGetQueryObjectuiv(NEVER_GENERATED, GL_QUERY_RESULT, &samples);
    glBindBuffer(GL_QUERY_BUFFER, (GLuint)buffer);
    printf("errors %x %x %x, query %d with %u samples, buffer %d with %u, picture %x\n", first, second, glGetError(),
           active, samples, bound, words[0] | words[1] | words[2] | words[3], hash_picture());
}

int main(int count, char **words) {
    if (count < 2 || SDL_Init(SDL_INIT_VIDEO))
        return 2;
    SDL_Window *window = SDL_CreateWindow("", 0, 0, SIZE, SIZE, SDL_WINDOW_OPENGL);
    if (!SDL_GL_CreateContext(window))
        return 2;
    build_program();
    GLuint buffer, list = glGenLists(1);
    glGenBuffers(1, &buffer);
    glBindBuffer(GL_QUERY_BUFFER, buffer);
    glBufferData(GL_QUERY_BUFFER, 16, (char[16]){0}, GL_STATIC_READ);
    for (long frame = 0; frame < strtol(words[1], NULL, 10); frame++) {
        glNewList(list, GL_COMPILE);
        glFlush();
        glEndList();
        glCallList(list);
        if (frame % 20 == 15)
            draw_smoke();
        swap_and_check(window);
    }
}
