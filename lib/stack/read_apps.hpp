// Gives each app of a stack its request, its state and its documents.
#pragma once

#include "stack/apps.hpp"

namespace davit::stack {

// What cannot be read is the app's error.
Apps read_apps(Apps apps, const Stack& stack, const Options& options, const Connections& connections,
               const Listener& out);

// A chart may ask for the kinds and the objects that other apps bring. It is rendered again until it has seen them.
Apps render_apps(Apps apps, const StackRecords& records, const Options& options, const Listener& out);

// The apps' objects that this app's chart has looked up, each with its app.
std::map<ObjectId, std::string> looked_up_by(const App& app);

// Works on those of the apps that have no error, several at once. An error becomes the app's.
void for_each_app(Apps& apps, const Options& options, const std::function<void(App&, std::size_t)>& work);

}  // namespace davit::stack
