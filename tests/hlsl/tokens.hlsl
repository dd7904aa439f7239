// run: check
#define a 1
#define HAS_A defined(a)
#if !HAS_A || !defined(__has_include) || !__has_include("tokens.hlsl") || __has_include(<absent.h>)
#error queries
#endif
#if !__has_feature(hlsl_vk_buffer_pointer) || __has_feature(absent)
#error features
#endif
static_assert('a' == 97 && ' ' == 32 && '"' == 34 && '\'' == 39 && '\n' == 10 && '\x41' == 65);
static_assert(1.#INF > 3e38f && -1.#INF < -3e38f);
static const auto count = 3u;
static_assert(count - 4 > 0);
auto uniform_value = 1;  //~ error: `auto` needs an initialiser, and a local or `static` variable
