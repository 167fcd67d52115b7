//! What the standard headers of C and C++ declare, so that a header is seen in use however it came in.
//!
//! Names that several headers bring, such as `swap`, `min`, `max`, `abs` and `remove`, are left out.

use crate::text::words::is_in;

/// A header by its C++ name, its types, and its functions. Any other header of C++ has the type that it is named after.
const HEADERS: [(&str, &str, &str); 17] = [
    ("queue", "queue priority_queue", ""),
    ("set", "set multiset", ""),
    ("map", "map multimap", ""),
    ("unordered_set", "unordered_set unordered_multiset", ""),
    ("unordered_map", "unordered_map unordered_multimap", ""),
    ("string", "string wstring basic_string", "to_string stoi stol stoll stoul stoull stof stod"),
    ("sstream", "stringstream istringstream ostringstream", ""),
    ("fstream", "fstream ifstream ofstream", ""),
    ("memory", "unique_ptr shared_ptr weak_ptr", "make_unique make_shared"),
    ("regex", "regex smatch cmatch", "regex_match regex_search regex_replace"),
    ("numeric", "", "accumulate reduce iota inner_product partial_sum adjacent_difference gcd lcm"),
    (
        "algorithm",
        "",
        "sort stable_sort partial_sort nth_element is_sorted reverse reverse_copy rotate shuffle random_shuffle unique \
         find find_if find_if_not count count_if search binary_search lower_bound upper_bound equal_range min_element \
         max_element minmax_element all_of any_of none_of for_each transform copy copy_if copy_n fill fill_n generate \
         replace replace_if remove_if partition stable_partition merge inplace_merge set_union set_intersection \
         set_difference make_heap push_heap pop_heap sort_heap next_permutation prev_permutation",
    ),
    (
        "cmath",
        "",
        "sqrt cbrt pow exp exp2 log log2 log10 sin cos tan asin acos atan atan2 sinh cosh tanh hypot floor ceil round \
         trunc fabs fmod fmin fmax sqrtf powf",
    ),
    (
        "cstring",
        "",
        "strlen strnlen strcpy strncpy strcat strncat strcmp strncmp strchr strrchr strstr strspn strcspn strpbrk \
         strtok strtok_r strsep strdup strndup memcpy memmove memset memcmp memchr",
    ),
    ("cctype", "", "isalpha isdigit isalnum isspace isupper islower ispunct isprint isxdigit toupper tolower"),
    ("cstdlib", "", "malloc calloc realloc free qsort bsearch atoi atol atof strtol strtoul strtod rand srand system"),
    ("cstdio", "", "printf fprintf sprintf snprintf scanf fscanf sscanf fopen fgets fputs puts getchar putchar"),
];

const C_HEADERS: &str = "assert ctype errno float limits locale math setjmp signal stdarg stddef stdint stdio stdlib \
                         string time wchar wctype";

/// `cmath` for `math.h`, which is the same header.
pub fn cpp_name(header: &str) -> String {
    let stem = header.strip_suffix(".h").filter(|stem| C_HEADERS.split(' ').any(|known| known == *stem));
    stem.map_or_else(|| header.into(), |stem| format!("c{stem}"))
}

/// The types and the functions of a header, each between spaces.
pub fn declared_by(header: &str) -> (&str, &str) {
    let known = HEADERS.iter().find(|(name, ..)| *name == cpp_name(header));
    known.map_or((header, ""), |(_, types, functions)| (types, functions))
}

/// Whether the standard library of C++ has a function of this name, which a program's own may stand beside.
pub fn is_standard_function(name: &[u8]) -> bool {
    let mut lists = HEADERS.iter().map(|(.., functions)| *functions).chain(["swap min max abs getline"]);
    str::from_utf8(name).is_ok_and(|name| lists.any(|list| is_in(list, name)))
}

/// Whether this is one of the usual types of C++, Java or Rust, whose methods are none of the student's.
pub fn is_library_type(name: &[u8]) -> bool {
    const TYPES: &str = "string vector list deque array stack queue priority_queue set map unordered_set unordered_map \
                         String StringBuilder List ArrayList LinkedList Deque ArrayDeque Stack Queue Map HashMap TreeMap \
                         Set HashSet TreeSet Arrays Collections Objects Math Integer Long Double Character Vec VecDeque str";
    str::from_utf8(name).is_ok_and(|name| is_in(TYPES, name))
}
