#include "uploader.h"

void Uploader::send() {
  if (!pool_.try_execute([this] { ++sent_; })) ++refused_;
}

void Uploader::send_if_open() {
  if (!pool_.is_shutdown()) pool_.execute([this] { ++sent_; });
}

void Uploader::stop() { pool_.close(); }
