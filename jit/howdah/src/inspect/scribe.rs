//! What connects one worker with the explorer's journal, under `--explore`.

use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Instant;

use tokio::sync::mpsc::UnboundedReceiver;

use super::{Journal, Question};

pub struct Scribe {
    journal: Arc<Journal>,
    /// The worker's, in the journal.
    index: usize,
    questions: UnboundedReceiver<Question>,
    /// The topic of the request that is running, and when it began.
    running: Option<(u32, Instant)>,
}

impl Scribe {
    pub fn new(journal: Arc<Journal>) -> Self {
        let (index, questions) = journal.enrol();
        Self { journal, index, questions, running: None }
    }

    /// Gives the topic that the request's time is to be sampled under.
    pub fn begin(&mut self, request_line: &str) -> u32 {
        let topic = self.journal.begin(self.index, request_line);
        self.running = Some((topic, Instant::now()));
        topic
    }

    pub fn end(&mut self, status: u16) {
        if let Some((topic, began)) = self.running.take() {
            self.journal.end(self.index, topic, status, began.elapsed());
        }
    }

    /// Notes that the worker's samples are gone.
    pub fn forget_engine(&self) {
        self.journal.forget_engine_of(self.index);
    }

    /// A question that has been asked, and whose asker hasn't given up.
    pub fn waiting_question(&mut self) -> Option<Question> {
        std::iter::from_fn(|| self.questions.try_recv().ok()).find(Question::is_awaited)
    }

    /// Waits for such a question.
    pub fn poll_question(&mut self, context: &mut Context<'_>) -> Poll<Question> {
        while let Some(question) = ready!(self.questions.poll_recv(context)) {
            if question.is_awaited() {
                return Poll::Ready(question);
            }
        }
        Poll::Pending
    }
}

impl Drop for Scribe {
    fn drop(&mut self) {
        // If a request is still running, its worker has failed.
        self.end(http::StatusCode::BAD_GATEWAY.as_u16());
        self.forget_engine();
    }
}
