// The runtime: a request, a loaded model, a run, and its results file.

#include <algorithm>
#include <atomic>

#include <deept/backend/eigen.hpp>
#include <deept/io/onnx/operator_model.hpp>

#include "bindings.hpp"
#include "runtime/fail.hpp"
#include "runtime/memory_size.hpp"
#include "runtime/request_json.hpp"
#include "runtime/results_file.hpp"
#include "runtime/runner.hpp"
#include "runtime/verify.hpp"

namespace python {
namespace {

using namespace runtime;
using Arrays = std::map<std::string, Numbers>;

/// What a thread may use, until another stops it.
struct Allowance {
  std::atomic<bool> stopped = false;
  int threads = deept::thread_count();
};

/// While this lives, the calling thread works for deept alone.
class Working {
 public:
  explicit Working(const Allowance& allowance) : limit_(allowance.stopped) { deept::set_threads(allowance.threads); }

 private:
  nb::gil_scoped_release released_;
  deept::StandardArithmetic arithmetic_;
  deept::TimeLimit limit_;
};

/// Throws unless it has the `wanted` shape, but for axes of 1, or one of the two is flat.
std::span<const double> checked_values(const std::string& name, const Numbers& array, const deept::Shape& wanted) {
  std::vector<Index> given = extents_of(array), own = wanted.extents();
  std::erase(given, 1);
  std::erase(own, 1);
  const bool is_flat = given.size() <= 1 || wanted.rank() == 1;
  if (std::cmp_not_equal(array.size(), wanted.size()) || (given != own && !is_flat))
    fail(name, " has shape ", deept::Shape(extents_of(array)), ", but the model takes ", wanted);
  return values_in(array);
}

/// One request on many inputs. It refers to the model.
class Run {
 public:
  Run(Request request, const LoadedModel& loaded)
      : request_(suited(std::move(request), loaded)), loaded_(loaded), runner_(request_, loaded) {}

  /// The main input's array has the empty name. `emit` gets each result as JSON.
  void run(const Job& job, const Arrays& arrays, std::optional<Index> label, const IdSynonyms& synonyms,
           const Allowance& allowance, const std::function<void(const std::string&)>& emit) const {
    const Working working(allowance);
    Input input = input_of(arrays);
    input.label = label;
    if (request_.synonyms) add_synonyms(input, synonyms);
    runner_.run(job, input, [&](const Result& result, double) {
      if (allowance.stopped) throw deept::Interrupted();  // so that no result is cut short by that
      emit(to_json(result));
    });
  }

  /// `hashes` stand for what only the caller has seen, by their keys among the options.
  RunHeader header(const std::string& model_hash, const std::map<std::string, std::string>& hashes,
                   Index inputs) const {
    Json options = options_of(request_);
    options.update(hashes);
    if (const auto inference = loaded_.model().inference) options["inference"] = name_of(*inference);
    const auto shape = loaded_.form().image_shape();
    return {DEEPT_VERSION,
            name_of(request_.command),
            request_.model,
            model_hash,
            options,
            inputs,
            loaded_.class_names(),
            shape ? shape->extents() : std::vector<Index>()};
  }

 private:
  static Request suited(Request request, const LoadedModel& loaded) {
    loaded.suit(request);
    return request;
  }

  Input input_of(const Arrays& arrays) const {
    const Model& model = loaded_.model();
    const auto flat = loaded_.form().image_shape();
    if (flat && request_.synonyms) fail("this model takes real numbers, so synonyms do not apply");
    if (!flat && request_.clip) fail("--clip is for pixels, and this model takes token ids");
    if (!flat && model.inputs.empty()) fail("this model takes an array of token ids");
    const auto main = checked_values("x", arrays.at(""), model.inputs.empty() ? *flat : model.inputs[0].shape);
    std::vector<double> moving(main.begin(), main.end());
    Constants constants;
    for (std::size_t k = 1; k < model.inputs.size(); ++k) {
      const auto& [name, shape, moves] = model.inputs[k];
      std::ranges::copy(checked_values(name, arrays.at(name), shape),
                        std::back_inserter(moves ? moving : constants[name]));
    }
    if (!flat) return input_of_ids(ids_in(moving), std::move(constants), model, loaded_.form());
    return {.values = {own_shape(model, *flat), std::move(moving)}, .constants = std::move(constants)};
  }

  Request request_;
  const LoadedModel& loaded_;
  Runner runner_;
};

template <class Enum>
void bind_enum(nb::module_& module, const char* name, Enum last) {
  nb::enum_<Enum> bound(module, name);
  for (int k = 0; k <= static_cast<int>(last); ++k) bound.value(name_of(static_cast<Enum>(k)), static_cast<Enum>(k));
}

void bind_request(nb::module_& module) {
  bind_enum(module, "Command", Command::verify);
  bind_enum(module, "Arithmetic", Arithmetic::rigorous);
  nb::enum_<deept::NormKind>(module, "Norm")
      .value("l1", deept::NormKind::l1)
      .value("l2", deept::NormKind::l2)
      .value("linf", deept::NormKind::linf);
  nb::class_<MethodChoices>(module, "MethodChoices")
      .def_rw("max_symbols", &MethodChoices::max_symbols)
      .def_rw("narrowings", &MethodChoices::narrowings)
      .def_rw("no_sum_refinement", &MethodChoices::no_sum_refinement)
      .def_rw("lp_first", &MethodChoices::lp_first);
  nb::class_<Request>(module, "Request")
      .def(nb::init<>())
      .def("complete", &complete)
      .def(
          "set_operators",
          [](Request& request, const deept::OperatorModel& operators) {
            request.operators = std::make_shared<const deept::OperatorModel>(operators);
          },
          "operators"_a)
      .def_rw("command", &Request::command)
      .def_rw("model", &Request::model)
      .def_rw("query", &Request::property)
      .def_rw("array_shapes", &Request::array_shapes)
      .def_rw("norm", &Request::norm)
      .def_rw("radius", &Request::radius)
      .def_rw("positions", &Request::positions)
      .def_rw("features", &Request::features)
      .def_rw("feature_names", &Request::feature_names)
      .def_rw("scale", &Request::scale)
      .def_rw("clip", &Request::clip)
      .def_rw("within", &Request::within)
      .def_rw("top", &Request::top)
      .def_rw("threshold", &Request::threshold)
      .def_rw("read", &Request::read)
      .def_rw("output_name", &Request::output_name)
      .def_rw("synonyms", &Request::synonyms)
      .def_rw("box", &Request::box)
      .def_rw("enumerate", &Request::enumerate)
      .def_rw("method", &Request::method)
      .def_rw("choices", &Request::choices)
      .def_rw("start", &Request::start)
      .def_rw("tolerance", &Request::tolerance)
      .def_rw("converge", &Request::converge)
      .def_rw("attack", &Request::attack)
      .def_rw("only_attack", &Request::only_attack)
      .def_rw("explain", &Request::explain)
      .def_rw("timeout", &Request::timeout)
      .def_rw("thrust", &Request::thrust)
      .def_rw("arithmetic", &Request::arithmetic)
      .def_rw("float32_inference", &Request::float32_inference);
}

void bind_runs(nb::module_& module) {
  nb::class_<LoadedModel>(module, "LoadedModel")
      .def(
          "__init__",
          [](LoadedModel* self, const Request& request, const Allowance& allowance) {
            const Working working(allowance);
            new (self) LoadedModel(request);
          },
          "request"_a, "allowance"_a)
      .def_prop_ro("class_names", &LoadedModel::class_names)
      .def_prop_ro("is_wide", &LoadedModel::is_wide)
      .def_prop_ro("takes_ids", [](const LoadedModel& loaded) { return !loaded.form().image_shape(); })
      .def_prop_ro("output_shape", [](const LoadedModel& loaded) {
        const auto& graph = loaded.model().graph;
        return graph ? graph->output_shape().extents() : std::vector<Index>{1, loaded.form().classes()};
      });
  nb::class_<Run>(module, "Run")
      .def(
          "__init__",
          [](Run* self, const Request& request, const LoadedModel& loaded, const Allowance& allowance) {
            const Working working(allowance);
            new (self) Run(request, loaded);
          },
          "request"_a, "loaded"_a, "allowance"_a, nb::keep_alive<1, 3>())
      .def(
          "run",
          [](const Run& run, Index index, const std::map<std::optional<Index>, double>& finished, const Arrays& arrays,
             std::optional<Index> label, const IdSynonyms& synonyms, const Allowance& allowance,
             const std::function<void(const std::string&)>& emit) {
            run.run({index, finished}, arrays, label, synonyms, allowance, emit);
          },
          "index"_a, "finished"_a, "arrays"_a, "label"_a.none(), "synonyms"_a, "allowance"_a, "emit"_a);
  nb::class_<ResultsFile>(module, "ResultsFile")
      .def(
          "__init__",
          [](ResultsFile* self, const std::string& path, const Run& run, const std::string& model_hash,
             const std::map<std::string, std::string>& hashes,
             Index inputs) { new (self) ResultsFile(path, run.header(model_hash, hashes, inputs)); },
          "path"_a, "run"_a, "model_hash"_a, "hashes"_a, "inputs"_a)
      .def("take_earlier",
           [](ResultsFile& file) {
             std::vector<std::string> lines;
             for (const Result& result : file.take_earlier()) lines.push_back(to_json(result));
             return lines;
           })
      .def(
          "append", [](ResultsFile& file, const std::string& line) { file.append(result_from(Json::parse(line))); },
          "line"_a)
      .def("close", &ResultsFile::close);
}

std::string verify_as_json(const Request& request, const Allowance& allowance) {
  const Working working(allowance);
  const VerifyReport report = verify_report(request);
  Json object{{"answer", report.answer.substr(0, report.answer.find('\n'))}, {"notes", report.notes}};
  if (report.witness) object["witness"] = {{"input", report.witness->input}, {"output", report.witness->output}};
  return one_line(object);
}

std::string lipschitz_as_json(const Request& request, const Allowance& allowance) {
  const Working working(allowance);
  return to_json(lipschitz_of(*read_model(request).folder, request));
}

}  // namespace

void bind_questions(nb::module_& module) {
  nb::class_<Allowance>(module, "Allowance")
      .def(nb::init<>())
      .def_rw("threads", &Allowance::threads)
      .def_prop_ro("stopped", [](const Allowance& allowance) { return allowance.stopped.load(); })
      .def("stop", [](Allowance& allowance) { allowance.stopped = true; });
  bind_request(module);
  bind_runs(module);
  module.def("verify", verify_as_json, "request"_a, "allowance"_a);
  module.def("weights_in", weights_in, "path"_a);
  module.def("lipschitz", lipschitz_as_json, "request"_a, "allowance"_a);
  module.def(
      "limit_memory",
      [](const std::optional<std::string>& size) {
        const double bytes = size ? static_cast<double>(parse_size(*size)) : default_memory();
        deept::set_memory_limit(static_cast<std::size_t>(zonotope_share * bytes));
      },
      "size"_a.none());
}

}  // namespace python
