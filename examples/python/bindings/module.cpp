// deept._core: the runtime and the zonotope, as they are. The package's own modules make them pleasant.

#include <deept/error.hpp>

#include "bindings.hpp"

namespace python {
namespace {

void raise_as(const char* kind, const deept::Error& error) {
  const std::string_view text = error.what();
  const nb::object raised =
      nb::module_::import_("deept._errors").attr("from_core")(kind, nb::bytes(text.data(), text.size()));
  PyErr_SetObject(raised.type().ptr(), raised.ptr());
}

void translate(const std::exception_ptr& thrown, void*) {
  try {
    std::rethrow_exception(thrown);
  } catch (const deept::ArgumentError& error) {
    raise_as("ArgumentError", error);
  } catch (const deept::FileError& error) {
    raise_as("ModelError", error);
  } catch (const deept::MemoryError& error) {
    raise_as("MemoryLimitError", error);
  } catch (const deept::Error& error) {
    raise_as("Error", error);
  }
}

}  // namespace
}  // namespace python

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro declares it
NB_MODULE(_core, module) {
  module.attr("version") = DEEPT_VERSION;
  nanobind::register_exception_translator(python::translate);
  python::bind_operators(module);
  python::bind_questions(module);
  python::bind_zonotope(module);
  python::bind_transformers(module);
}
