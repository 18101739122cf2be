#include <random>

#include <deept/io/vnnlib.hpp>

#include "io/bytes.hpp"
#include "io/temp_dir.hpp"
#include "support/catch.hpp"

namespace deept::test::vnnlib_tests {

using Numbers = std::vector<double>;

const std::string variables =
    "(declare-const X_0 Real) (declare-const X_1 Real) (declare-const Y_0 Real) (declare-const Y_1 Real)\n";
const std::string unit_box = variables + "(assert (<= 0 X_0 1)) (assert (<= 0 X_1 1))\n";
const std::string network =
    "(vnnlib-version <2.0>)\n(declare-network net (declare-input image float32 [1,2,2]) (declare-input age float32 "
    "[])\n"
    "(declare-output score float32 [1, 2]))\n";

VnnlibProperty parse(const std::string& text) { return detail::vnnlib::Reader(text, "f").read(); }

std::string failure(const std::string& text) {
  return message_of<FileError>([&] { parse(text); });
}

std::string repeated(const std::string& text, int count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

/// A case's clauses, such as "1y0 -1y1 <= 0 & 2x0 < 1 | true".
std::string spelled(const PropertyCase& each) {
  std::string text;
  for (const Clause& clause : each.bad) {
    text += text.empty() ? "" : " | ";
    if (clause.empty()) text += "true";
    for (const Inequality& inequality : clause) {
      text += &inequality == clause.data() ? "" : " & ";
      for (const LinearTerm& term : inequality.inputs) text += detail::concat(term.coefficient, 'x', term.entry, ' ');
      for (const LinearTerm& term : inequality.outputs) text += detail::concat(term.coefficient, 'y', term.entry, ' ');
      text += detail::concat(inequality.strict ? "< " : "<= ", inequality.bound);
    }
  }
  return text;
}

std::string clauses_of(const std::string& formula) {
  return spelled(parse(unit_box + "(assert " + formula + ")").cases.at(0));
}

double value_of(const std::string& term) {
  return parse(unit_box + "(assert (<= Y_0 " + term + "))").cases.at(0).bad.at(0).at(0).bound;
}

bool violates(const Property& property, const Numbers& x, const Numbers& y) {
  const auto holds = [&](const Inequality& inequality) {
    double sum = 0;
    for (const LinearTerm& term : inequality.inputs) sum += term.coefficient * x[term.entry];
    for (const LinearTerm& term : inequality.outputs) sum += term.coefficient * y[term.entry];
    return inequality.strict ? sum < inequality.bound : sum <= inequality.bound;
  };
  for (const PropertyCase& one : property.cases) {
    if (x[0] < one.lower[0] || x[0] > one.upper[0] || x[1] < one.lower[1] || x[1] > one.upper[1]) continue;
    for (const Clause& clause : one.bad) {
      if (std::all_of(clause.begin(), clause.end(), holds)) return true;
    }
  }
  return false;
}

/// A random formula, and whether it holds at `values`, which are those of X_0, X_1, Y_0 and Y_1.
std::pair<std::string, bool> random_formula(int depth, const Numbers& values, std::mt19937& random) {
  if (depth == 0) {
    const std::array names{"X_0", "X_1", "Y_0", "Y_1", "0.5", "1"};
    const auto i = random() % 4, j = random() % 6, kind = random() % 6;
    const double a = 2 * values[i] - 0.5, b = j < 4 ? values[j] : j == 4 ? 0.5 : 1;
    return {detail::concat('(', std::array{"<", "<=", ">", ">=", "=", "!="}[kind], " (- (* 2 ", names[i], ") 0.5) ",
                           names[j], ')'),
            std::array{(a < b), a <= b, (a > b), a >= b, a == b, a != b}[kind]};
  }
  const auto [left, a] = random_formula(depth - 1, values, random);
  const auto [right, b] = random_formula(depth - 1, values, random);
  const auto kind = random() % 4;
  return {detail::concat('(', std::array{"and ", "or ", "=> ", "not "}[kind], left, kind == 3 ? "" : right, ')'),
          std::array{a && b, a || b, !a || b, !a}[kind]};
}

TEST_CASE("VNN-LIB reads the same plain, gzipped, and as Windows saves it", "[io]") {
  const std::string text = "; a comment (\r\n" + variables +
                           "(assert (<= X_0 0.5)) (assert (>= X_0 -1e-1))\r\n(assert(>= 2 X_1))(assert (= X_1 (- 3)))\n"
                           "(assert (or (and (>= Y_0 Y_1)) (and (<= Y_0 -2) (< Y_1 +.5)))) ; no last line break";
  const TempDir dir;
  std::string returns_alone = text;  // which must still end a comment
  std::ranges::replace(returns_alone, '\n', '\r');
  for (const std::string& bytes :
       {text, gzip(text), "\xEF\xBB\xBF" + text, utf16({text.begin(), text.end()}), returns_alone}) {
    const Property property = read_vnnlib(dir.write("p.vnnlib", bytes));
    REQUIRE((property.inputs == 2 && property.outputs == 2 && property.cases.size() == 1));
    CHECK(property.cases[0].lower == Numbers{-0.1, -3});
    CHECK(property.cases[0].upper == Numbers{0.5, -3});
    CHECK(spelled(property.cases[0]) == "-1y0 1y1 <= 0 | 1y0 <= -2 & 1y1 < 0.5");
  }
}

TEST_CASE("a witness must lie within a box's exact ends, and be of its type", "[io]") {
  const std::string box = "(assert (<= 0.1 X_0 0.3)) (assert (= X_1 0.1))";
  const PropertyCase real = parse(variables + box).cases.at(0);
  // The double 0.1 lies above a tenth, and the double 0.3 below three tenths.
  CHECK((real.inner_lower == Numbers{0.1, 0.1} && real.inner_upper == Numbers{0.3, std::nextafter(0.1, 0)}));
  const Property single =
      parse("(declare-const X_0 float32) (declare-const X_1 float32) (declare-const Y_0 float32)" + box);
  CHECK(single.input_type == FloatType::float32);
  CHECK((single.cases[0].upper[0] == 0.3F && single.cases[0].inner_upper[0] == std::nextafter(0.3F, 0.0F)));
  CHECK(contains(failure("(declare-const X_0 Real) (declare-const X_1 float16)"), "must have one type"));
}

TEST_CASE("each box of a disjunction gets its own clauses", "[io]") {
  const Property property = parse(unit_box + R"(
      (assert (or (and (<= X_0 0.25) (<= Y_0 1)) (and (>= X_0 0.75) (>= X_1 -5)) (and (<= Y_0 X_1) (<= X_0 0.25))))
      (assert (<= Y_1 7)))");
  REQUIRE(property.cases.size() == 2);
  CHECK((property.cases[0].lower == Numbers{0, 0} && property.cases[0].upper == Numbers{0.25, 1}));
  CHECK(spelled(property.cases[0]) == "1y0 <= 1 & 1y1 <= 7 | -1x1 1y0 <= 0 & 1y1 <= 7");
  CHECK((property.cases[1].lower == Numbers{0.75, 0} && property.cases[1].upper == Numbers{1, 1}));
  CHECK(spelled(property.cases[1]) == "1y1 <= 7");
}

TEST_CASE("an image's box is read once, however many classes there are", "[io]") {
  constexpr int pixels = 2000, classes = 2000;  // a copy of the box for each class would pass the limit
  std::string text, rivals;
  for (int i = 0; i < classes; ++i) text += detail::concat("(declare-const Y_", i, " Real)");
  for (int i = 1; i < classes; ++i) rivals += detail::concat("(and (>= Y_", i, " Y_0))");
  text += "(assert (or " + rivals + "))";
  for (int i = 0; i < pixels; ++i) text += detail::concat("(declare-const X_", i, " Real) (assert (<= 0 X_", i, " 1))");
  const Property property = parse(text);
  REQUIRE(property.cases.size() == 1);
  CHECK(property.cases[0].upper == Numbers(pixels, 1));
  CHECK(property.cases[0].bad.size() == classes - 1);
}

TEST_CASE("a property holds just where its formula does", "[io]") {
  std::mt19937 random(1);
  for (int trial = 0; trial < 1000; ++trial) {
    Numbers values(4);
    for (double& value : values) value = static_cast<double>(random() % 5) / 4;
    const auto [formula, truth] = random_formula(trial % 4, values, random);
    CAPTURE(formula, values);
    const Property property = parse(detail::concat(unit_box, "(assert ", formula, ')'));
    REQUIRE(violates(property, {values[0], values[1]}, {values[2], values[3]}) == truth);
  }
}

TEST_CASE("linear terms, chains and constants", "[io]") {
  CHECK(clauses_of("(>= (+ (* 2 Y_0 3) (- X_1) 1) (/ (- Y_1 X_0 4) 2))") == "-0.5x0 1x1 -6y0 0.5y1 <= 3");
  CHECK(clauses_of("(not (< 1 Y_0 2))") == "1y0 <= 1 | -1y0 <= -2");
  CHECK(clauses_of("(or false (<= (- Y_0 Y_0) 0) (< 1 1))") == "true");
  CHECK(clauses_of("(> X_0 0.5)") == "-1x0 < -0.5");
  CHECK(parse(unit_box + "(assert (> (* -4 X_0) -1))").cases.at(0).upper == Numbers{0.25, 1});
  CHECK(parse("(set-logic QF_LRA)" + unit_box + "(assert (< 2 1)) (check-sat)").cases.empty());
}

TEST_CASE("an empty box stays in the property", "[io]") {
  const Property property = parse(variables + "(assert (>= X_0 1.5)) (assert (<= X_0 0.5)) (assert (= X_1 0))");
  CHECK((property.cases.at(0).lower == Numbers{1.5, 0} && property.cases.at(0).upper == Numbers{0.5, 0}));
}

TEST_CASE("a number is the double nearest to its exact value, whatever cancels", "[io]") {
  CHECK(value_of("(- 1.00000000000000000001 1)") == 1e-20);
  CHECK(value_of("(- (+ 0.1 0.2) 0.3)") == 0);
  CHECK(value_of("(+ 1e300 0.1 -1E+300)") == 0.1);
  CHECK(value_of("(* 1e-300 1e-300 1e300 (/ 1 3) 3e300)") == 1);
  CHECK(value_of("0e99999999999999999999") == 0);
  CHECK(value_of("010.") == 10);
  CHECK(clauses_of("(<= (* 1.00000000000000000001 Y_0) Y_0)") == "1e-20y0 <= 0");
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const std::string text = detail::concat(trial % 2 ? "-" : "", random(), '.', random(), 'e', 3 * trial - 305);
    REQUIRE(value_of(text) == std::stod(text));
  }
}

TEST_CASE("VNN-LIB 2 numbers its tensors' entries through, and names them in a witness", "[io]") {
  const std::string bounds = "(assert (and (== image[0,0,0] 1) (== image[0,0,1] 2) (== image[0, 1, 1] 4) (== age 5)))";
  CHECK(name_of_input(parse(network + bounds), 2) == "image[0,1,0]");
  const auto property = parse(network + bounds + "(assert (== image[0,1,0] 3)) (assert (!= score[0,1] age))");
  CHECK(property.cases.at(0).upper == Numbers{1, 2, 3, 4, 5});
  CHECK(spelled(property.cases.at(0)) == "1x4 -1y1 < 0 | -1x4 1y1 < 0");
  CHECK(format_witness(property, {1, 2, 3, 4, 5}, {0.5, -1}) ==
        "image float32 [1,2,2]\n1\n2\n3\n4\nage float32 []\n5\nscore float32 [1,2]\n0.5\n-1\n");
}

TEST_CASE("an input may lack a bound, or take only a few values", "[io]") {
  const auto property = parse(variables + "(assert (or (= X_0 2) (= -1 X_0) (= X_0 0.5))) (assert (>= X_1 0))");
  REQUIRE(property.cases.size() == 1);
  CHECK((property.cases[0].lower == Numbers{-1, 0} && property.cases[0].upper == Numbers{2, HUGE_VAL}));
  CHECK(property.choices == std::map<Index, Numbers>{{0, {2, -1, 0.5}}});
  for (const char* other : {"(= X_0 0.1)", "(= X_1 1)", "(<= 1 X_0 2)", "(and (= X_0 1) (<= Y_0 0))"}) {
    const auto boxes = parse(variables + "(assert (or (= X_0 0) " + other + "))");
    CHECK((boxes.choices.empty() && boxes.cases.size() == 2));
  }
}

TEST_CASE("a witness of version 1 is a list of pairs that read back exactly", "[io]") {
  const auto property = parse(unit_box);
  CHECK(format_witness(property, {0.1, 1e-7}, {0.1 + 0.2, -2}) ==
        "((X_0 0.1)\n (X_1 0.0000001)\n (Y_0 0.30000000000000004)\n (Y_1 -2))\n");
  CHECK(contains(message_of<ArgumentError>([&] { format_witness(property, {0}, {0, 0}); }), "1 inputs"));
  CHECK(contains(message_of<ArgumentError>([&] { format_witness(property, {0, 0}, {0, NAN}); }), "finite"));
}

TEST_CASE("bad VNN-LIB is refused with its line", "[io]") {
  const std::string declared = "(declare-network n (declare-output Y real [1]) ";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "f: declares no input"},
      {unit_box + "(declare-const Y_3 Real)", "declares Y_3, but not Y_2"},
      {unit_box + "(declare-const Y_1 Real)", "line 3: 'Y_1' is declared twice"},
      {"(declare-const speed Real)", "line 1: expected an input such as X_0"},
      {"(declare-const X_0 Int)", "found 'Int'"},
      {unit_box + "(assert\n(or (<= Y_0 1)\n\n", "line 4: a '(' here is never closed"},
      {unit_box + "\n)", "line 4: expected '(', but found ')'"},
      {unit_box + "(assert (<= Y_0 1) (<= Y_1 1))", "expected ')', but found '('"},
      {unit_box + "\x1B[0m", "line 3: expected '(', but found a control character"},
      {unit_box + "(push 1)", "found 'push'"},
      {unit_box + "(assert (or))", "found ')'"},
      {unit_box + "(assert (<= Y_0))", "found ')'"},
      {unit_box + "; (\n(assert (<= Y_2 1))", "line 4: expected a number or a declared variable, but found 'Y_2'"},
      {unit_box + "(assert (<= Y_0 0,5))", "found ','"},
      {unit_box + "(assert (<= Y_0 inf))", "found 'inf'"},
      {unit_box + "(assert (<= Y_0 +-1))", "found '+-1'"},
      {unit_box + "(assert (<= Y_0 1e999))", "found '1e999'"},
      {unit_box + "(assert (<= Y_0 1e-320))", "float64"},
      {unit_box + "(assert (<= Y_0 (* 1e200 1e200)))", "too large"},
      {unit_box + "(assert (<= Y_0 (* X_0 X_1)))", "multiplies two variables"},
      {unit_box + "(assert (<= Y_0 (/ 1 X_1)))", "divides by a variable"},
      {unit_box + "(assert (<= Y_0 (/ 1 (- 2 2))))", "divides by 0"},
      {unit_box + network, "cannot be mixed"},
      {network + variables, "cannot be mixed"},
      {"(vnnlib-version <3.0>)", "found '<3.0>'"},
      {network + "(assert (<= score[0,2] 1))", "line 4: score[0,2] is not an entry of shape [1,2]"},
      {network + "(assert (<= score[0] 1))", "not an entry"},
      {network + "(assert (<= score[0,-1] 1))", "expected a whole number"},
      {network + "(assert (<= X_0 1))", "found 'X_0'"},
      {network + "(declare-network copy (equal-to net))", "several networks"},
      {declared + "(declare-hidden H real [1] \"h\"))", "hidden values"},
      {declared + "(declare-input X real [1] initialized))", "initialized"},
      {declared + "(declare-input Y real [1]))", "declared twice"},
      {declared + "(declare-input X int32 [1]))", "found 'int32'"},
      {declared + "(declare-input X real [4294967296,4294967296]))", "limit of 4194304 entries"},
      {"(declare-const X_99999999999 Real)", "limit of 4194304 entries"},
      {unit_box + "(assert " + repeated("(not ", 100'000), "deeper than the limit of 200"},
      {unit_box + "(assert (<= Y_0 0." + repeated("1", 1000) + "))", "expected a decimal number"},
      {declared + "(declare-input X real [1" + repeated(",1", 32) + "]))", "at most 32 axes"},
      {declared + "(declare-input " + repeated("X", 201) + " real [1]))", "a short name"},
      {unit_box + "(assert (<= Y_0 (* " + repeated("1e300 ", 100) + ")))", "limit of 8192 bits"},
      {unit_box + repeated("(assert (or (<= X_0 1) (<= X_1 1)))", 60), "multiplied out"}};
  for (const auto& [text, expected] : cases) {
    const std::string message = failure(text);
    CAPTURE(message, expected);
    CHECK(contains(message, expected));
  }
}

}  // namespace deept::test::vnnlib_tests
