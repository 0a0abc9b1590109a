/* The exact text and JSON of `walk`, which users' scripts depend on. */
#include "replay/read/base/json.h"
#include "replay/read/pack/stored_stack.h"
#include "replay/read/stack/frame_text.h"
#include "replay/show/format.h"
#include "replay/show/rule_text.h"
#include "replay/tests/testing.h"

static const struct sf_crash crash = {
    .signal = "SIGSEGV",
    .code = "SEGV_MAPERR",
    .has_address = true,
    .has_pc = true,
    .pc = 0x1004,
    .place = "body",
    .context = {{0x1000, "xor eax, eax"}, {0x1004, "mov eax, dword ptr [rax]"}},
    .context_count = 2,
};

static const struct sf_input input = {.kind = "core",
                                      .thread_count = 1,
                                      .vm = {"21.0.10+7", "x86-64", "linux", .pid = 41},
                                      .crash = &crash};

static const struct sf_input_thread thread = {.tid = 42,
                                              .name = "\"main\"\033[2J\xff",
                                              .state = "RUNNABLE",
                                              .vm_state = "in_Java",
                                              .crashed = true};

static struct sf_stack example(void)
{
    struct sf_stack_frame handler = native("_ZN7VMError6reportEv", 0x512);
    handler.frame.pc = 0x7512;
    handler.names.symbol_offset = 0x12;

    struct sf_stack_frame inlined = java(SF_FRAME_INLINED, "inner", 3);
    inlined.frame.pc = 0x1004;
    inlined.frame.found_by = SF_FOUND_BY_SIGNAL_CONTEXT;
    inlined.names.file = "App.java";
    inlined.names.line = 20;

    struct sf_stack_frame compiled = inlined;
    compiled.frame.kind = SF_FRAME_COMPILED;
    compiled.frame.sp = 0x9000;
    compiled.frame.compiler = SF_COMPILER_C2;
    compiled.frame.tier = 4;
    compiled.frame.flags = SF_FRAME_OSR;
    compiled.frame.place = SF_PLACE_EPILOGUE;
    compiled.names.name = "outer";
    compiled.names.signature = "(I)V";
    compiled.disagreement = "something else";

    struct sf_stack_frame jni = java(SF_FRAME_JNI, "call", SF_NO_BCI);
    jni.frame.found_by = SF_FOUND_BY_ANCHOR;
    struct sf_stack stack =
        WALKED("unknown_code", handler, inlined, compiled, gap(SF_END_NO_UNWIND_RULE), jni);
    stack.end_address = 0xbad;
    return stack;
}

static char *render(const struct sf_format *format, struct sf_stack stack)
{
    char *text = NULL;
    size_t size = 0;
    struct sf_output output = {.stream = open_memstream(&text, &size), .input = &input};
    struct sf_walked_thread walked = {0, &thread, stack};
    assert_true(format->begin(&output) && format->thread(&output, &walked));
    assert_true(!format->end || format->end(&output));
    assert_int_equal(fclose(output.stream), 0);
    sf_stack_deinit(&stack);
    return text;
}

static void text_reads_like_a_trace(void **state)
{
    (void)state;
    char *text = render(&sf_text_format, example());
    assert_string_equal(
        text, "JVM 21.0.10+7, linux x86-64, pid 41 (core, 1 thread)\n"
              "Crashed with SIGSEGV (SEGV_MAPERR) on address 0x0 at pc 0x1004, in the body\n"
              "     0x0000000000001000  xor eax, eax\n"
              "  => 0x0000000000001004  mov eax, dword ptr [rax]\n"
              "\n"
              "\"\"main\"\\u001b[2J\xef\xbf\xbd\" tid=42 RUNNABLE (in_Java) crashed\n"
              "  #0   0x0000000000007512 native      VMError::report()+0x12 (libdemo.so+0x512)"
              "  [registers]\n"
              "       --- signal handler called ---\n"
              "  #1                      inlined     demo.App.inner(App.java:20) @3\n"
              "  #2   0x0000000000001004 C2 osr      demo.App.outer(App.java:20) @3"
              "  [signal_context, epilogue]\n"
              "       ! the JVM reported: something else\n"
              "  #3   --- frames may be missing here: no_unwind_rule ---\n"
              "  #4                      jni         demo.App.call(Native Method)  [anchor]\n"
              "  Incomplete: unknown_code at 0xbad\n");
    free(text);
}

static void every_frame_of_an_approximate_chain_says_so(void **state)
{
    (void)state;
    struct sf_stack_frame inlined = java(SF_FRAME_INLINED, "inner", 3);
    struct sf_stack_frame compiled = java(SF_FRAME_COMPILED, "outer", 5);
    inlined.frame.flags = compiled.frame.flags = SF_FRAME_APPROXIMATE;
    char *text = render(&sf_text_format, WALKED("root", inlined, compiled));
    assert_string_equal(
        strstr(text, "  #0"),
        "  #0                      inlined     demo.App.inner(Unknown Source) @3  [approximate]\n"
        "  #1                      compiled    demo.App.outer(Unknown Source) @5"
        "  [registers, approximate]\n"
        "       ! no debug record is for this very pc: only demo.App.outer is certain, "
        "not its line or what is inlined in it\n");
    free(text);
}

static void expect_json(json_object *root, const char *pointer, const char *expected)
{
    json_object *value = NULL;
    assert_int_equal(json_pointer_get(root, pointer, &value), 0);
    assert_string_equal(json_object_to_json_string_ext(value, JSON_C_TO_STRING_PLAIN), expected);
}

static void a_frame_that_a_search_found_says_so(void **state)
{
    (void)state;
    struct sf_stack_frame inlined = java(SF_FRAME_INLINED, "inner", 3);
    struct sf_stack_frame compiled = java(SF_FRAME_COMPILED, "outer", 5);
    inlined.frame.flags = compiled.frame.flags = SF_FRAME_FROZEN | SF_FRAME_INFERRED;
    compiled.frame.found_by = SF_FOUND_BY_CONTINUATION;
    char *text = render(&sf_text_format, WALKED("root", inlined, compiled));
    assert_string_equal(
        strstr(text, "  #0"),
        "  #0                      inlined     demo.App.inner(Unknown Source) @3  [inferred]\n"
        "  #1                      compiled    demo.App.outer(Unknown Source) @5"
        "  [continuation, frozen, inferred]\n");
    free(text);

    text = render(&sf_json_format, WALKED("root", inlined, compiled));
    json_object *root = json_tokener_parse(text);
    expect_json(root, "/threads/0/frames/0/inferred", "true");
    expect_json(root, "/threads/0/frames/1/inferred", "true");
    json_object_put(root);
    free(text);
}

static void json_follows_the_schema(void **state)
{
    (void)state;
    char *text = render(&sf_json_format, example());
    json_tokener *parser = json_tokener_new();
    json_tokener_set_flags(parser, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
    json_object *root = json_tokener_parse_ex(parser, text, (int)strlen(text));
    assert_non_null(root);

    expect_json(root, "/schema", "1");
    expect_json(root, "/vm",
                "{\"version\":\"21.0.10+7\",\"arch\":\"x86-64\",\"os\":\"linux\",\"pid\":41}");
    expect_json(root, "/crash/address", "\"0x0\"");
    expect_json(root, "/threads/0/name", "\"\\\"main\\\"\\u001b[2J\xef\xbf\xbd\"");
    expect_json(root, "/threads/0/tid", "42");
    expect_json(root, "/threads/0/crashed", "true");
    expect_json(root, "/threads/0/complete", "false");
    expect_json(root, "/threads/0/end", "\"unknown_code\"");
    expect_json(root, "/threads/0/frames/0/name", "\"VMError::report()\"");
    expect_json(root, "/threads/0/frames/0/module_offset", "\"0x512\"");
    expect_json(root, "/threads/0/frames/0/bci", "null");
    expect_json(root, "/threads/0/frames/2",
                "{\"kind\":\"compiled\",\"name\":\"demo.App.outer\",\"signature\":\"(I)V\","
                "\"file\":\"App.java\",\"line\":20,\"bci\":3,\"compiler\":\"c2\",\"tier\":4,"
                "\"osr\":true,\"approximate\":false,\"borrowed\":false,"
                "\"frozen\":false,\"inferred\":false,\"carrier\":false,\"locks\":null,"
                "\"inlined\":false,\"module\":null,\"module_offset\":null,\"symbol_offset\":null,"
                "\"pc\":\"0x1004\","
                "\"sp\":\"0x9000\",\"found_by\":\"signal_context\",\"place\":\"epilogue\","
                "\"interrupted\":false,\"cause\":null,\"walked\":true,\"reported\":false,"
                "\"disagreement\":\"something else\"}");
    expect_json(root, "/threads/0/frames/3/cause", "\"no_unwind_rule\"");
    expect_json(root, "/notes", "[]");
    json_object_put(root);
    json_tokener_free(parser);
    free(text);
}

static void a_stored_stack_shows_the_same(void **state)
{
    (void)state;
    struct sf_stack original = example();
    struct sf_json stored = sf_stack_to_json(&original);
    json_object *parsed = json_tokener_parse(sf_json_text(&stored));
    struct sf_stack recalled = {0};
    assert_true(sf_stack_from_json(parsed, &recalled));

    char *expected = render(&sf_json_format, original);
    char *found = render(&sf_json_format, recalled);
    assert_string_equal(found, expected);
    free(found);
    free(expected);
    json_object_put(parsed);
    json_object_put(stored.value);
}

static void expect_name(const char *class_name, const char *expected)
{
    char name[SF_FRAME_TEXT_SIZE];
    struct sf_stack_frame frame = java(SF_FRAME_INTERPRETED, "run", 0);
    frame.names.class_name = class_name;
    assert_string_equal(sf_frame_name(&frame.frame, &frame.names, name, sizeof name), expected);
}

static void classes_are_named_as_jstack_names_them(void **state)
{
    (void)state;
    expect_name("java/util/Map$Entry", "java.util.Map$Entry.run");
    expect_name("a/Main$$Lambda$1/791452441", "a.Main$$Lambda$1/791452441.run");
    expect_name("a/Main$$Lambda+0x00007f10a4000a00", "a.Main$$Lambda/0x00007f10a4000a00.run");
}

static void a_rule_reads_as_equations(void **state)
{
    (void)state;
    struct sf_rule rule = {SF_RULE_CALLER,
                           sf_in_register(SF_RSP, 48),
                           sf_in_slot(SF_BASE_CALLER_SP, -8),
                           {sf_in_slot(SF_RSP, 0), {.kind = SF_LOCATION_SAME}}};
    char text[128] = "";
    FILE *stream = fmemopen(text, sizeof text, "w");
    sf_print_rule(stream, sf_arch_info(SF_ARCH_X86_64), &rule);
    assert_int_equal(fclose(stream), 0);
    assert_string_equal(text, "cfa=rsp+48 ra=[cfa-8] rbp=[rsp]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_reads_like_a_trace),
        cmocka_unit_test(every_frame_of_an_approximate_chain_says_so),
        cmocka_unit_test(a_frame_that_a_search_found_says_so),
        cmocka_unit_test(json_follows_the_schema),
        cmocka_unit_test(a_stored_stack_shows_the_same),
        cmocka_unit_test(classes_are_named_as_jstack_names_them),
        cmocka_unit_test(a_rule_reads_as_equations),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
