// Timeouts, traps, page faults and resets.
#include "OnMock.h"

using namespace hrx;
using namespace hrx::test;
using namespace std::chrono_literals;

using Faults = OnMock;

TEST_F(Faults, AWaitCanTimeOut) {
  writer.dispatch({device->allocate(4)});
  mock::state().stalled = true;
  EXPECT_ERROR(device->wait(1ms), TIMEOUT, "had not finished");
  mock::state().stalled = false;
  device->wait();
  EXPECT_TRUE(events[0].finished);
}

TEST_F(Faults, AQueueErrorEndsWaitsAndLaterWork) {
  Buffer buffer = device->allocate(4);
  writer.dispatch({buffer});
  mock::state().stalled = true;
  std::future<void> waiting = std::async(std::launch::async, [&] { device->wait(); });
  EXPECT_FALSE(finishes(waiting, 5ms));
  mock::raiseQueueError(HSA_STATUS_ERROR_EXCEPTION);
  EXPECT_ERROR(waiting.get(), DEVICE_FAULT, "the device has stopped: a kernel trapped");
  EXPECT_ERROR(writer.dispatch({buffer}), DEVICE_FAULT, "a kernel trapped");
  EXPECT_ERROR(download<int>(buffer), DEVICE_FAULT, "a kernel trapped");
}

TEST_F(Faults, ACopyThatFailsOnTheEngineStopsTheDevice) {
  constexpr uint64_t size = 1 << 20;
  open({}, {.failsCopies = true});
  EXPECT_ERROR(download<char>(device->allocate(size)), DEVICE_FAULT, "a copy failed");
  EXPECT_ERROR(device->wait(), DEVICE_FAULT, "a copy failed");

  open({}, {.failsCopies = true});
  upload(device->allocate(size), std::vector<char>(size));
  EXPECT_ERROR(device->wait(), DEVICE_FAULT, "a copy failed");
}

TEST_F(Faults, AReadThatFailsWaitsForThePieceThatIsUnderWay) {
  open({}, {.failsCopies = true});
  EXPECT_ERROR(download<char>(device->allocate(12 << 20)), DEVICE_FAULT, "a copy failed");
  EXPECT_EQ(std::ranges::count(events, mock::Event::Copy, &mock::Event::kind), 2);
  EXPECT_THAT(events, testing::Each(testing::Field(&mock::Event::finished, true)));
}

TEST_F(Faults, AReadThatIsGivenUpKeepsItsMemoryAndSignals) {
  // A kernel fetches the first. The engine fetches the second, into memory that no pool keeps.
  for (uint64_t size : {4, 64 << 20}) {
    open();
    Buffer buffer = device->allocate(size);
    int objectsInUse = 0;
    mock::state().stalled = true;
    mock::state().whileWaiting = [&] {
      objectsInUse = mock::state().liveObjects;
      mock::raiseReset();
    };
    EXPECT_ERROR(Mapping(buffer, HRX_MAP_READ), DEVICE_FAULT, "was reset");
    EXPECT_FALSE(events.back().finished);
    buffer.reset();
    EXPECT_EQ(mock::state().liveObjects, objectsInUse) << size;
    mock::state().whileWaiting = nullptr;
  }
}

TEST_F(Faults, WorkThatWaitedForRoomIsNotSubmittedToAStoppedDevice) {
  open({.max_in_flight = 1});
  writer.dispatch({device->allocate(4)});
  Buffer buffer = device->allocate(4);
  mock::state().whileWaiting = [] { mock::raiseQueueError(HSA_STATUS_ERROR_EXCEPTION); };
  EXPECT_ERROR(upload(buffer, std::vector{1}), DEVICE_FAULT, "a kernel trapped");
  EXPECT_EQ(events.size(), 1U);
}

TEST_F(Faults, ASubmissionThatFailsStopsTheDevice) {
  Buffer buffer = device->allocate(4, HRX_MEMORY_HOST);
  writer.dispatch({buffer});
  mock::state().createsSignals = false;
  EXPECT_ERROR(writer.dispatch({buffer}), DEVICE_FAULT, "cannot create a signal");
  mock::finish(0);
  EXPECT_ERROR(device->wait(), DEVICE_FAULT, "cannot create a signal");
  EXPECT_ERROR(download<int>(buffer), DEVICE_FAULT, "cannot create a signal");
  EXPECT_EQ(events.size(), 1U);
}

TEST_F(Faults, ATrapNamesTheKernelsThatWereRunning) {
  Buffer buffer = device->allocate(12);
  load(bufferKernel("done", {Access::Write})).dispatch({buffer.slice(0, 4)});
  writer.dispatch({buffer.slice(4, 4)});
  reader.dispatch({buffer.slice(8, 4)});
  load(bufferKernel("waiting", {Access::Read})).dispatch({buffer});
  mock::finish(0);
  mock::raiseQueueError(HSA_STATUS_ERROR_EXCEPTION);
  EXPECT_ERROR(device->wait(), DEVICE_FAULT,
               "a kernel trapped (while kernel 'reader' or 'writer' was running)");
}

TEST_F(Faults, APageFaultIsAnErrorAndNotAnAbort) {
  Graph graph = device->createGraph();
  graph.dispatch(writer, {device->allocate(4)});
  graph.replay();
  EXPECT_EQ(mock::raiseMemoryFault(0xdead000), HSA_STATUS_SUCCESS);
  EXPECT_ERROR(device->wait(), DEVICE_FAULT, "memory fault at 0xdead000");
  EXPECT_ERROR(device->wait(), DEVICE_FAULT, "while kernel 'writer' was running");
}

TEST_F(Faults, APageFaultMayArriveAfterItsKernelHasFinished) {
  writer.dispatch({device->allocate(4)});
  mock::finish(0);
  EXPECT_EQ(mock::raiseMemoryFault(0xdead000), HSA_STATUS_SUCCESS);
  open();
  writer.dispatch({device->allocate(4)});
  device->wait();
  EXPECT_EQ(mock::raiseMemoryFault(0xdead000), HSA_STATUS_SUCCESS);
  EXPECT_ERROR(device->wait(), DEVICE_FAULT, "memory fault");
}

TEST_F(Faults, APageFaultOfOtherCodeIsLeftToItsOwner) {
  writer.dispatch({device->allocate(4)});
  device->wait();
  std::this_thread::sleep_for(1001ms);
  fill(device->allocate(4), 0);
  EXPECT_NE(mock::raiseMemoryFault(0xdead000), HSA_STATUS_SUCCESS);
  EXPECT_ERROR(device->wait(), DEVICE_FAULT, "memory fault") << "it stops our queues too";
}

TEST_F(Faults, AResetIsAnErrorAndNotAnAbort) {
  EXPECT_EQ(mock::raiseReset(), HSA_STATUS_SUCCESS);
  EXPECT_ERROR(device->wait(), DEVICE_FAULT, "the GPU was reset after a hang");
}

TEST_F(Faults, AResetOfAGpuWithoutADeviceIsKeptForTheNextOpen) {
  close();
  EXPECT_EQ(mock::raiseReset(), HSA_STATUS_SUCCESS);
  EXPECT_ERROR(Device({.hsa_library = mock::libraryPath()}), DEVICE_FAULT, "was reset");
}

TEST_F(Faults, ALostGpuIsNotUsedAgain) {
  mock::raiseMemoryFault(0xdead000);
  mock::state().whileFreezing = [] { ADD_FAILURE() << "this would never return"; };
  EXPECT_ERROR(load(bufferKernel("k", {})), DEVICE_FAULT, "cannot use the GPU again");
  close();
  EXPECT_ERROR(Device({.hsa_library = mock::libraryPath()}), DEVICE_FAULT,
               "cannot use the GPU again after an earlier fault: memory fault at 0xdead000");
}

TEST_F(Faults, APageFaultEndsALoadThatIsUnderWay) {
  std::promise<void> testEnded;
  mock::state().whileFreezing = [ended = testEnded.get_future().share()] {
    mock::raiseMemoryFault(0xdead000);
    ended.wait();
  };
  EXPECT_ERROR(load(bufferKernel("k", {})), DEVICE_FAULT, "cannot use the GPU again");
  testEnded.set_value();
  // The executable and its reader stay with the call that is stuck.
  mock::state().liveObjects -= 2;
}
