#include "settings.hpp"

#include <CLI/CLI.hpp>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <iostream>

#include <deept/error.hpp>

#include "memory.hpp"
#include "names.hpp"
#include "option_values.hpp"
#include "supports.hpp"

namespace cli {
namespace {

/// The options that are words on the command line and something else in `Settings`.
struct Words {
  std::optional<std::string> norm;
  std::optional<std::string> radius;
  std::optional<std::string> ids;
  std::optional<std::string> positions;
  std::optional<std::string> features;
  std::optional<std::string> within;
  std::optional<std::string> threshold;
  std::optional<std::string> region;
  std::optional<Index> max_symbols;
  std::optional<int> narrowings;
  std::optional<std::string> start;
  std::optional<std::string> tolerance;
  std::string threat = "ball";
  std::optional<std::string> timeout;
  std::string method = "tight";
  std::string order = "linf-first";
  std::string arithmetic = "rigorous";
  std::optional<std::string> max_memory;
  std::string backend = "eigen";
  bool no_sum_refinement = false;
};

/// A whole number in decimal. Left to itself, CLI11 reads "010" as octal and "" as nothing.
CLI::Validator whole_number(Index least, Index most = 2'000'000'000) {
  return {[=](std::string& text) -> std::string {
            Index value = 0;
            const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
            if (error != std::errc() || *end != 0 || value < least || value > most) {
              return "'" + text + "' is not a whole number from " + std::to_string(least) + " to " +
                     std::to_string(most);
            }
            text = std::to_string(value);
            return "";
          },
          ""};
}

/// An option whose empty value counts as given, so that it can be refused. Newer CLI11 would leave `target` unset.
CLI::Option* add_text(CLI::App& app, const char* name, std::optional<std::string>& target, const char* help) {
  return app.add_option_function<std::string>(name, [&target](const std::string& value) { target = value; }, help);
}

std::string has_name(const std::string& name) { return name.empty() ? "the name is empty" : ""; }

CLI::Option* add_file(CLI::App& app, const char* name, std::optional<std::string>& target, const char* help) {
  const auto named = [](const std::string& path) -> std::string { return path.empty() ? "the path is empty" : ""; };
  return add_text(app, name, target, help)->type_name("FILE")->check(named);
}

/// How to read the files of `--data`, `--labels` and `--synonyms`.
void add_reading_options(CLI::App& app, Settings& s, CLI::Option* data) {
  const auto add_name = [&](const char* name, std::optional<std::string>& target, const char* help) {
    return add_text(app, name, target, help)->type_name("NAME")->check(has_name);
  };
  add_name("--encoding", s.encoding, "Of text files without a byte-order mark, such as cp1252 [UTF-8]");
  app.add_option_function<std::vector<std::string>>(
         "--text-column", [&s](const std::vector<std::string>& names) { s.text_columns = names; },
         "The column or key of the text; give it twice for a pair")
      ->type_name("NAME")
      ->allow_extra_args(false)
      ->check(has_name)
      ->needs(data);
  add_name("--label-column", s.label_column, "The column, key or .npz array of the labels, or none")->needs(data);
  add_text(app, "--labels-are", s.labels_are, "What numbers in labels are, where classes are named by numbers")
      ->type_name("")
      ->check(CLI::IsMember({"names", "indices"}));
  add_name("--array", s.array, "The array of a .npz file that holds the inputs")->needs(data);
  app.add_flag("--not-pixels", s.not_pixels, "Feed values in as they are stored, not as pixels from 0 to 1")
      ->needs(data);
}

void add_input_options(CLI::App& app, Settings& s, Words& w) {
  app.add_option("MODEL", s.model, "A folder in Hugging Face's layout, or an .onnx file")->type_name("")->required();
  app.option_defaults()->group("Input");
  auto* text = add_text(app, "--text", s.text, "One sentence");
  add_text(app, "--text-pair", s.text_pair, "The second sentence of a pair")->needs(text);
  auto* data = add_file(app, "--data", s.data,
                        "A table, JSON Lines, an array (.npy, .npz, IDX), a PNG or JPEG, or a folder of class folders");
  data->excludes(text);
  add_text(app, "--ids", w.ids, "One sentence as token ids, with nothing added")
      ->type_name("IDS")
      ->excludes(text)
      ->excludes(data);
  auto* label = add_text(app, "--label", s.label, "The class of every input, by name or index [the prediction]")
                    ->type_name("CLASS");
  add_file(app, "--labels", s.labels, "One label for each input of --data")->needs(data)->excludes(label);
  auto* first = app.add_option("--first", s.first, "Only the first N inputs")
                    ->type_name("N")
                    ->transform(whole_number(1))
                    ->needs(data);
  app.add_option("--index", s.index, "Only input I, from 0")
      ->type_name("I")
      ->transform(whole_number(0))
      ->needs(data)
      ->excludes(first);
  add_reading_options(app, s, data);
}

void add_threat_options(CLI::App& app, Settings& s, Words& w, Command command) {
  app.option_defaults()->group("Threat");
  add_text(app, "--norm", w.norm, "The norm of the ball")->type_name("")->check(CLI::IsMember({"1", "2", "inf"}));
  if (command != Command::radius)
    add_text(app, "--radius", w.radius,
             "Its radius, such as 0.01 or 2/255: in embedding space, pixels from 0 to 1, or features")
        ->type_name("R");
  add_text(app, "--position", w.positions, "The tokens or rows that move, from 0, such as 2,4 [each word in turn]")
      ->type_name("LIST");
  add_text(app, "--features", w.features, "Only these entries move, such as 0,3-5, or columns or inputs by name")
      ->type_name("LIST");
  add_file(app, "--scale", s.scale_file, "A factor on the radius for each entry, or for each entry of a row");
  app.add_flag("--clip", s.clip, "Keep pixels within [0, 1]");
  if (command != Command::certify) return;
  app.add_option("--threat", w.threat, "A ball, or every synonym swap at once [ball]")
      ->type_name("")
      ->check(CLI::IsMember({"ball", "synonyms"}));
  add_file(app, "--synonyms", s.dictionary, "A JSON object from words to lists of synonyms");
  add_text(app, "--region", w.region, "What covers a word's synonyms [hull]")
      ->type_name("")
      ->check(CLI::IsMember({"hull", "box"}));
  app.add_flag("--enumerate", s.enumerate, "Run every sentence instead, where there are at most 100,000");
}

void add_claim_options(CLI::App& app, Settings& s, Words& w, Command command) {
  app.option_defaults()->group("Claim");
  add_text(app, "--output-name", s.output_name, "The output of an ONNX model that has several [its logits]")
      ->type_name("NAME")
      ->check(has_name);
  app.add_option("--read", s.read, "The token or row whose outputs count [of a causal model, the last; or the mask]")
      ->type_name("K")
      ->transform(whole_number(0));
  if (command == Command::bounds) return;
  auto* threshold =
      add_text(app, "--threshold", w.threshold, "A single output stays on its side of T [0.5 after a sigmoid]")
          ->type_name("T");
  if (command == Command::predict) return;
  auto* top = app.add_option("--top", s.top, "The label stays among the first K [1]")
                  ->type_name("K")
                  ->transform(whole_number(1))
                  ->excludes(threshold);
  add_text(app, "--within", w.within, "No output moves by more than D")
      ->type_name("D")
      ->excludes(threshold)
      ->excludes(top);
}

void add_method_options(CLI::App& app, Settings& s, Words& w) {
  app.option_defaults()->group("Method");
  app.add_option("--method", w.method, "How to bound the network; the last three are for a monDEQ [tight]")
      ->type_name("")
      ->check(CLI::IsMember({"tight", "fast", "precise", "combined", "sdp", "lipschitz", "ellipsoid"}));
  app.add_option("--max-symbols", w.max_symbols, "Noise symbols kept before each layer [14000; precise: 10000]")
      ->type_name("K")
      ->transform(whole_number(0));
  app.add_option("--narrowings", w.narrowings,
                 "Further tight passes on the part of a ball left open [5; a wide model: 0]")
      ->type_name("N")
      ->transform(whole_number(0, 100));
  app.add_flag("--no-sum-refinement", w.no_sum_refinement,
               "In the paper's methods, do not use that a softmax sums to 1");
  app.add_option("--dual-norm-order", w.order, "Which side of a mixed product is bounded first [linf-first]")
      ->type_name("")
      ->check(CLI::IsMember({"linf-first", "lp-first"}));
  app.add_flag("--converge", s.converge, "With sdp or ellipsoid, solve each program to its optimum");
  app.add_flag("--attack", s.attack, "Also search for a counterexample, or for how far the outputs do move");
  app.add_flag("--explain", s.explain, "Show where each layer's width comes from");
  add_text(app, "--timeout", w.timeout, "Seconds for each result [no limit; 60 where tight branches]")->type_name("S");
}

void add_search_options(CLI::App& app, Words& w) {
  app.option_defaults()->group("Search");
  add_text(app, "--start", w.start, "The first radius to try [a guess from the norm and the model]")->type_name("R");
  add_text(app, "--tolerance", w.tolerance,
           "End once a radius larger by this share is expected to fail [0.005; a wide model: 0.1]")
      ->type_name("SHARE");
}

void add_inference_option(CLI::App& app, Settings& s) {
  app.add_option_function<std::string>(
         "--inference", [&s](const std::string&) { s.float32_inference = true; },
         "Cover an ONNX model's own rounding [the real numbers, unless a file says otherwise]")
      ->type_name("")
      ->check(CLI::IsMember({"float32"}));
}

void add_run_options(CLI::App& app, Settings& s, Words& w) {
  app.option_defaults()->group("Run");
  app.add_option("--arithmetic", w.arithmetic, "Only rigorous accounts for rounding [rigorous]")
      ->type_name("")
      ->check(CLI::IsMember({"float32", "float64", "rigorous"}));
  add_inference_option(app, s);
  add_text(app, "--max-memory", w.max_memory, "Such as 512MB or 8GiB [most of what is free]")->type_name("SIZE");
  app.add_option("--backend", w.backend, "The CPU, or a CUDA GPU [eigen]")
      ->type_name("")
      ->check(CLI::IsMember({"eigen", "thrust"}));
  app.add_option("--threads", s.threads, "CPU threads [all]")->type_name("N")->transform(whole_number(1, 1024));
  app.add_option("--jobs", s.jobs, "Inputs at a time, which share the threads [one a thread; a wide model or a GPU: 1]")
      ->type_name("N")
      ->transform(whole_number(1, 1024));
  app.add_flag("--json", s.json, "Print one JSON object a result, and nothing else, on stdout");
  add_file(app, "--output", s.output, "Keep the results in this file, and resume from it");
}

void add_lipschitz_command(CLI::App& app, Settings& s, Words& w) {
  CLI::App& sub = *app.add_subcommand("lipschitz", "Bound how fast a monDEQ's logits can change");
  sub.callback([&s] { s.command = Command::lipschitz; });
  sub.add_option("MODEL", s.model, "A folder with config.json and model.safetensors")->type_name("")->required();
  add_text(sub, "--norm", w.norm, "The norm on both sides")
      ->type_name("")
      ->check(CLI::IsMember({"2", "inf"}))
      ->required();
  add_text(sub, "--timeout", w.timeout, "Seconds [no limit]")->type_name("S");
  sub.add_option("--threads", s.threads, "CPU threads [all]")->type_name("N")->transform(whole_number(1, 1024));
  sub.add_flag("--json", s.json, "Print one JSON object");
}

/// A file whose own path has an equals sign in it is taken whole.
void interpret_network(const std::string& value, Settings& s) {
  const std::size_t sign = value.find('=');
  std::error_code ignored;
  const bool is_named = sign != std::string::npos && value.find('/') > sign && !std::filesystem::exists(value, ignored);
  if (is_named) s.network_name = value.substr(0, sign);
  s.model = is_named ? value.substr(sign + 1) : value;
}

/// Returns the command, which puts its lines in `answer`.
CLI::App* add_supports_command(CLI::App& app, std::string& answer) {
  CLI::App* sub = app.add_subcommand("supports", "Say which VNN-LIB queries and ONNX models verify takes");
  for (const auto& capability : capabilities())
    sub->add_flag_callback(capability.first, [&answer, lines = capability.second] { answer += lines; });
  return sub;
}

void add_verify_command(CLI::App& app, Settings& s, Words& w) {
  CLI::App& sub =
      *app.add_subcommand("verify", "Answer a VNN-LIB query: unsat, sat with a witness, unknown or timeout");
  sub.callback([&s] { s.command = Command::verify; });
  sub.add_option("SPEC", s.property, "A .vnnlib file, gzipped or not")->type_name("")->required();
  sub.add_option_function<std::string>(
         "--network", [&s](const std::string& value) { interpret_network(value, s); }, "An .onnx file, gzipped or not")
      ->type_name("[NAME=]FILE")
      ->required();
  add_text(sub, "--timeout", w.timeout, "Seconds, loading included [60]")->type_name("S");
  add_inference_option(sub, s);
  add_text(sub, "--max-memory", w.max_memory, "Such as 512MB or 8GiB [most of what is free]")->type_name("SIZE");
  sub.add_option("--threads", s.threads, "CPU threads [all]")->type_name("N")->transform(whole_number(1, 1024));
}

void add_report_command(CLI::App& app, Settings& s) {
  CLI::App& sub = *app.add_subcommand("report", "Turn result files into a summary, a CSV or an HTML page");
  sub.callback([&s] { s.command = Command::report; });
  sub.add_option("RESULTS", s.results, "Files that --output wrote")->type_name("")->required();
  add_text(sub, "--format", s.format, "[what --output ends in, or else summary]")
      ->type_name("")
      ->check(CLI::IsMember({"summary", "csv", "html"}));
  add_file(sub, "--output", s.output, "Where to write it [stdout]");
}

void interpret_threat(const Words& w, Settings& s) {
  s.synonyms = w.threat == "synonyms";
  s.box = w.region == "box";
  if (s.synonyms) {
    if (w.norm || w.radius || w.positions || w.features || s.scale_file || s.clip)
      fail("--threat synonyms takes no --norm, --radius, --position, --features, --scale or --clip");
    if (s.text && !s.dictionary) fail("--threat synonyms with --text needs a dictionary: --synonyms FILE");
    return;
  }
  if (s.dictionary || w.region || s.enumerate) fail("--synonyms, --region and --enumerate need --threat synonyms");
  if (!w.norm) fail("--norm is required: 1, 2 or inf");
  s.norm = w.norm == "1" ? deept::NormKind::l1 : w.norm == "2" ? deept::NormKind::l2 : deept::NormKind::linf;
  if (w.positions) s.positions = parse_indices("--position", *w.positions);
  if (w.features) s.features = parse_indices("--features", *w.features, &s.feature_names);
  if (s.command != Command::certify && s.command != Command::bounds) return;
  if (!w.radius) fail("--radius is required");
  s.radius = parse_radius("--radius", *w.radius);
}

void interpret_claim(const Words& w, Settings& s) {
  if (w.within) s.within = parse_radius("--within", *w.within);
  if (w.threshold) s.threshold = number_in<double>(*w.threshold);
  if (w.threshold && !s.threshold) fail("--threshold must be a finite number, but is '", *w.threshold, "'");
  if (asks_for_sizes(s) && (s.label || s.labels))
    fail("--label and --labels do not apply, since this question is about the outputs and not about a class");
}

}  // namespace

std::optional<Settings> parse_arguments(int argc, char** argv) {
  Settings s;
  Words w;
  CLI::App app("deept proves that a neural network's answer cannot change under a perturbation.", "deept");
  app.set_version_flag("--version", DEEPT_VERSION);
  app.add_flag_callback(
      "--name", [] { throw CLI::CallForVersion("deept", 0); }, "Print the name of this program and exit");
  app.get_formatter()->column_width(44);
  app.footer(
      "Examples:\n"
      "  deept radius MODEL --text \"a fun film .\" --norm 2\n"
      "  deept certify MODEL --data images.npy --labels labels.npy --norm inf --radius 0.01 --clip --attack\n"
      "  deept certify MODEL --text \"a fun film .\" --threat synonyms --synonyms dictionary.json\n"
      "  deept bounds model.onnx --data series.npy --norm inf --radius 0.05 --position 10-11\n"
      "  deept verify property.vnnlib --network model.onnx --timeout 100\n"
      "  deept report fast.jsonl tight.jsonl --output report.html\n\n"
      "'deept COMMAND --help' lists a command's options. The exit status is 2 after bad usage or input, or if any\n"
      "result is an error, and otherwise 0, whatever the verdicts.");
  const auto add_command = [&](Command command, const char* name, const char* description) {
    CLI::App& sub = *app.add_subcommand(name, description)->callback([&s, command] { s.command = command; });
    add_input_options(sub, s, w);
    if (command != Command::predict) {
      add_threat_options(sub, s, w, command);
    }
    add_claim_options(sub, s, w, command);
    if (command != Command::predict) add_method_options(sub, s, w);
    if (command == Command::radius) add_search_options(sub, w);
    add_run_options(sub, s, w);
  };
  add_command(Command::predict, "predict", "Run the network");
  add_command(Command::certify, "certify", "Prove that the answer holds throughout a ball, or for all synonyms");
  add_command(Command::radius, "radius", "Find the largest ball in which the answer provably holds");
  add_command(Command::bounds, "bounds", "Bound the range of each output throughout a ball");
  add_lipschitz_command(app, s, w);
  add_verify_command(app, s, w);
  add_report_command(app, s);
  std::string capability;
  const CLI::App* supports = add_supports_command(app, capability);
  app.require_subcommand(0, 1);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    fail(error.what(), " (see --help)");
  }

  if (app.get_subcommands().empty())
    fail("give a command: predict, certify, radius, bounds, lipschitz, verify, supports or report (see --help)");
  if (supports->parsed()) {
    if (capability.empty()) fail("give a capability, such as --onnx-operators (see supports --help)");
    std::cout << capability;
    return std::nullopt;
  }
  if (s.command == Command::report) return s;
  const bool takes_input = s.command != Command::lipschitz && s.command != Command::verify;
  if (takes_input && !s.text && !w.ids && !s.data) fail("give an input: --text, --ids or --data");
  if (w.ids) s.ids = parse_ids(*w.ids);
  interpret_claim(w, s);
  if (s.text_columns.size() > 2) fail("--text-column may be given once, or twice for a pair");
  if (s.encoding && !s.data && !s.dictionary && !s.scale_file)
    fail("--encoding is for files, and --text is always UTF-8");
  if (s.command != Command::predict && s.command != Command::verify) interpret_threat(w, s);
  s.method = w.method;
  s.choices = {w.max_symbols, w.narrowings, w.no_sum_refinement, w.order == "lp-first"};
  if (w.start) s.start = parse_radius("--start", *w.start);
  if (w.tolerance) s.tolerance = parse_amount("--tolerance", *w.tolerance);
  if (w.timeout) s.timeout = parse_amount("--timeout", *w.timeout);
  if (w.max_memory) s.max_memory = parse_size(*w.max_memory);
  for (const Arithmetic each : {Arithmetic::float32, Arithmetic::float64}) {
    if (w.arithmetic == name_of(each)) s.arithmetic = each;
  }
  for (const char* ending : {".csv", ".html", ".gz"}) {
    if (s.output && s.output->ends_with(ending))
      fail("--output is plain JSON Lines, not ", ending, "; 'deept report' makes the other forms from it");
  }
  s.thrust = w.backend == "thrust";
  if (s.thrust && s.jobs > 1) fail("--backend thrust runs one input at a time, so --jobs must be 1");
  if (s.thrust) s.jobs = 1;
  complete(s);
  return s;
}

}  // namespace cli
